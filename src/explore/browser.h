#pragma once

#include <optional>
#include <string>

#include "explore/object_page.h"
#include "explore/query.h"

namespace heapcensus::explore {

/// A dump that is open for question after question, one at a time. Each has the request's `timeout`, and all
/// share its `maxmemory`. Every call throws a Failure.
class Browser {
 public:
  /// `dump` must outlive this.
  Browser(hprof::Dump& dump, const Request& request, hprof::Progress progress);

  /// Builds now what the first page would have to wait for.
  void Prepare() { view_->dump.Tree(); }

  /// Of an identifier, or of a class's name.
  ObjectPage Inspect(std::string_view what, const Paging& paging);
  QueryResult Query(std::string_view sql, std::uint64_t first, std::uint64_t rows);

  /// Starts a question that the caller puts together.
  HeapView& View();
  /// The same, about one object. One that no root reaches is in a view in which all objects count as live.
  std::pair<HeapView&, Node> Locate(std::string_view what);

 private:
  void Poll() const;
  template <class Answer>
  Answer Annotated(Answer answer, HeapView& view);

  hprof::Dump& dump_;
  Request request_;
  hprof::Progress progress_;
  std::optional<Clock::time_point> asked_;
  hprof::Reading reading_;
  std::optional<HeapView> view_;
  std::optional<HeapView> with_unrooted_;
};

}  // namespace heapcensus::explore
