#include "heapcensus/request.h"

#include <algorithm>

#include "request/file_pattern.h"
#include "request/method_pattern.h"
#include "test/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace heapcensus;
  const Result<Request> request = ParseRequest(TextOf(data, size));
  Require(request.ok() || request.status().code() == StatusCode::kBadRequest);
  if (!request.ok()) return 0;
  Require(!ExpandFilePattern(request->file, {1, "now", 2}).empty());
  for (const std::string& text : request->classes) {
    const ClassPattern pattern(text);
    const std::vector<std::string_view> names{"a.B$C[]", "int[]"};
    for (const std::string& near : pattern.Nearest(names)) Require(std::ranges::count(names, near) == 1);
  }
  for (const std::string& text : request->enter) {
    const MethodPattern pattern(text);
    Require(!(pattern.MatchesClass("a.B") && pattern.MatchesMethod("<init>") && text.ends_with(".*")));
  }
  return 0;
}
