#include "explore/browser.h"

#include "base/text.h"
#include "hprof/reader/dump_report.h"

namespace heapcensus::explore {
namespace {

Request WithoutTimeout(Request request) {
  request.timeout = kNoTimeLimit;
  return request;
}

}  // namespace

Browser::Browser(hprof::Dump& dump, const Request& request, hprof::Progress progress)
    : dump_(dump),
      request_(request),
      progress_(std::move(progress)),
      reading_(dump, WithoutTimeout(request), [this] { Poll(); }) {
  // The first reading of a huge dump may take longer than the default allows.
  if (request.timeout != Request().timeout) asked_ = Clock::now();
  view_.emplace(dump, dump.with_unrooted, request, *reading_.host, progress_);
}

void Browser::Poll() const {
  if (view_) progress_("Analysing", 0);
  if (asked_ && Since(*asked_) > request_.timeout)
    throw Failure(StatusCode::kOverBudget, "the timeout of {} ran out; raise timeout",
                  ReadableTime(request_.timeout));
}

HeapView& Browser::View() {
  asked_ = Clock::now();
  ReturnFreedMemory();
  view_->contents.TakeNotes();
  return *view_;
}

std::pair<HeapView&, Node> Browser::Locate(std::string_view what) {
  HeapView& view = View();
  const std::optional<std::uint64_t> id = ParseId(what);
  if (!id && !what.empty() && std::isdigit(static_cast<unsigned char>(what[0])) != 0)
    throw Failure(StatusCode::kBadRequest,
                  "'{}' is no identifier; one looks like 0x7ff3a0, and objects lists some", what);
  Node node = id ? view.dump.heap().Find(*id) : kNoNode;
  // Of one class in several loaders, the first that is live.
  for (const ClassId each : id ? std::vector<ClassId>() : view.ClassesNamed(what)) {
    if (!view.live.IsLive(node)) node = view.live.ClassObject(each);
  }
  if (view.live.IsLive(node)) return {view, node};
  if (node != kNoNode && !with_unrooted_)
    with_unrooted_.emplace(dump_, true, request_, *reading_.host, progress_);
  if (node != kNoNode && with_unrooted_->live.IsLive(node)) return {*with_unrooted_, node};
  throw Failure(StatusCode::kBadRequest,
                "{} has no object {}; an identifier is valid only for the dump that it came from", dump_.name,
                what);
}

template <class Answer>
Answer Browser::Annotated(Answer answer, HeapView& view) {
  answer.warnings = hprof::WarningsAbout(view.dump.heap());
  for (const std::string& warning : std::exchange(view.warnings, {})) answer.warnings.push_back(warning);
  answer.notes = view.contents.TakeNotes();
  return answer;
}

ObjectPage Browser::Inspect(std::string_view what, const Paging& paging) {
  const auto [view, node] = Locate(what);
  ObjectPage page = Annotated(PageOf(view, node, paging), view);
  if (&view != &*view_)
    page.warnings.emplace_back("no root in this dump reaches this object, so it may be garbage");
  return page;
}

QueryResult Browser::Query(std::string_view sql, std::uint64_t first, std::uint64_t rows) {
  HeapView& view = View();
  QueryResult result = Annotated(RunQuery(view, *reading_.host, sql, first, rows), view);
  if (view.dump.HasMuchUnrooted())
    result.warnings.push_back(
        fmt::format("no root reaches {} of this dump, and the tables leave that out; --unrooted adds it",
                    ReadableBytes(view.dump.Unrooted().bytes)));
  return result;
}

}  // namespace heapcensus::explore
