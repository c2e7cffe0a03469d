#include <algorithm>
#include <set>

#include "analysis/leaks/loaders.h"
#include "analysis/leaks/native_memory.h"
#include "request/grammar.h"
#include "steps/steps.h"
#include "wording/route_text.h"
#include "wording/suspect_text.h"
#include "wording/tree_text.h"

namespace heapcensus {
namespace {

SuspectLimits LimitsFor(const StepInput& in) {
  constexpr std::uint64_t kBytesPerGroup = 128;
  const std::uint64_t spare = in.host.SpareBytes();
  SuspectLimits limits;
  limits.share = in.request.share_percent / 100;
  if (spare < 2 * SuspectsMemory(in.live.marks, in.grouping)) limits.skeleton.tree_nodes /= 2;
  limits.tree.groups =
      static_cast<std::uint32_t>(std::clamp<std::uint64_t>(spare / 4 / kBytesPerGroup, 1 << 14, 1 << 19));
  return limits;
}

Update SettingTree(Retainer tree, bool is_coarse) {
  return [tree = std::move(tree), is_coarse](Findings& findings) {
    findings.census.retainers = tree;
    if (is_coarse)
      findings.notes.emplace_back(
          "in the tree of retainers, an object with several referrers stands under the nearest large object "
          "that retains it, so a small node may retain more than it shows");
  };
}

}  // namespace

Update SettingSuspects(const StepInput& in, std::vector<SuspectFacts> suspects) {
  std::vector<Suspect> described;
  for (SuspectFacts& facts : suspects) {
    if (in.shows_values) AddValues(in.live, facts);
    described.emplace_back(SuspectOf(facts, in.live.total.bytes)).allocated =
        in.origins.Of(in.live, facts.tracked, facts.retained.bytes);
  }
  return Setting(&Census::suspects, described);
}

Update SuspectsStep(const StepInput& in) {
  const SuspectsFound found = in.live.Suspects(in.grouping, LimitsFor(in));
  const bool is_coarse = in.grouping != Grouping::kByDominators && FormatOf(in.request) != Format::kText;
  return [suspects = SettingSuspects(in, found.suspects),
          tree = SettingTree(RetainersOf(found.tree, in.live, false), is_coarse),
          percent = in.request.share_percent](Findings& findings) {
    suspects(findings);
    tree(findings);
    findings.census.suspect_percent = percent;
  };
}

Update TreeStep(const StepInput& in) {
  SuspectLimits limits = LimitsFor(in);
  limits.only_tree = true;
  const RetainerTree tree = in.live.Suspects(in.grouping, limits).tree;
  std::set<std::string> names;
  for (ClassId id = 0; id < in.chosen.subject.size(); ++id) {
    if (in.chosen.subject[id]) names.insert(in.live.classes[id].name);
  }
  const bool is_read = !IsDrawn(FormatOf(in.request));
  Retainer top = in.request.classes.empty()
                     ? RetainersOf(tree, in.live, is_read)
                     : RetainersBelow(tree, in.live, names, in.chosen.subject_name, is_read);
  if (is_read) Prune(top, in.request.depth, in.request.top);
  return SettingTree(std::move(top), in.grouping != Grouping::kByDominators && !WantsSuspects(in.task));
}

Update PathsStep(const StepInput& in) {
  const Routes routes = in.live.RoutesToInstances(in.chosen.subject, in.request.top);
  Paths paths = PathsOf(routes, in.chosen.subject_name);
  for (std::size_t i = 0; i < paths.paths.size(); ++i)
    paths.paths[i].allocated = in.origins.Of(in.live, routes.listed[i].tracked, routes.listed[i].bytes);
  return Setting(&Census::paths, paths);
}

Update LoadersStep(const StepInput& in) {
  LoaderTable table(in.live);
  return Setting(&Census::loaders,
                 table.Finish(in.live.RetainedBy(table), in.request.top, [&](const std::vector<Node>& nodes) {
                   const Skeleton tree = in.live.PathsTo(nodes);
                   std::vector<RootPath> paths;
                   paths.reserve(nodes.size());
                   for (const Node node : nodes)
                     paths.emplace_back(PathOf(UsualRoute(in.live, tree, {node}))).start = 0;
                   return paths;
                 }));
}

Update NativeMemoryStep(const StepInput& in) {
  // More would bury the rest of the report.
  constexpr std::uint32_t kBufferOwnersShown = 5;
  const NativeMemory found =
      FindNativeMemory(in.live, in.request.share_percent / 100, in.request.top == 0 ? 0 : kBufferOwnersShown);
  return [found, has_account = in.host.Account() != nullptr](Findings& findings) {
    Census& census = findings.census;
    census.direct_buffers = PathsOf(found.buffers, "java.nio.DirectByteBuffer");
    std::vector<Suspect> suspects = findings.native_suspects;
    for (const NativeFacts& facts : found.kinds) {
      // What has been measured needs no estimate.
      const bool is_stream = facts.kind == NativeKind::kInflater || facts.kind == NativeKind::kDeflater;
      NativeRow& row = census.native.emplace_back(RowOf(facts));
      for (NativeOwner& owner :
           census.native_owners ? std::span(*census.native_owners) : std::span<NativeOwner>()) {
        if (is_stream && owner.kind == "java" &&
            owner.owner.starts_with(facts.kind == NativeKind::kInflater ? "java.util.zip.Inflater."
                                                                        : "java.util.zip.Deflater."))
          row.bytes = owner.bytes;
        if (facts.suspect && facts.kind == NativeKind::kDirectBuffer && owner.kind == "java" &&
            owner.owner.starts_with("java.nio.DirectByteBuffer.") && owner.path)
          owner.summary = SuspectOf(facts).summary;
      }
      if (facts.suspect && !(is_stream && row.bytes) && !(facts.kind == NativeKind::kThread && has_account))
        suspects.push_back(SuspectOf(facts));
    }
    if (census.suspects) census.suspects = Ranked(*census.suspects, suspects);
  };
}

}  // namespace heapcensus
