#include "explore/scan.h"

#include <algorithm>
#include <unordered_map>

#include "base/flat_table.h"

namespace heapcensus::explore {
namespace {

/// As SQLite orders values: null, numbers, texts.
bool ComesBefore(const Cell& a, const Cell& b) {
  const auto* whole = std::get_if<std::int64_t>(&a);
  const auto* fraction = std::get_if<double>(&a);
  if (whole != nullptr && std::holds_alternative<double>(b))
    return static_cast<long double>(*whole) < std::get<double>(b);
  if (fraction != nullptr && std::holds_alternative<std::int64_t>(b))
    return *fraction < static_cast<long double>(std::get<std::int64_t>(b));
  return a < b;
}

}  // namespace

Scan::Scan(const Relation& relation, Rows rows, std::optional<std::size_t> group_by, Supervisor& supervisor)
    : relation_(relation), rows_(std::move(rows)) {
  Next();
  if (group_by) Group(*group_by, supervisor);
}

void Scan::Next() {
  if (group_by_) {
    if ((is_over_ = next_ == order_.size())) return;
    if (next_ == groups_[group_].second) ++group_;
    key_ = order_[next_++];
  } else {
    key_ = rows_.objects != nullptr    ? rows_.objects->Next(next_)
           : next_ < rows_.list.size() ? next_
                                       : kNoNode;
    if ((is_over_ = key_ == kNoNode)) return;
    next_ = key_ + 1;
  }
  row_ = RowAt(key_);
}

const Cell& Scan::At(std::size_t column) {
  return column == group_by_ ? groups_[group_].first : cell_ = relation_.columns[column].read(row_);
}

void Scan::Group(std::size_t column, Supervisor& supervisor) {
  struct Member {
    std::uint32_t key;
    std::uint32_t group;
  };
  std::unordered_map<Cell, std::uint32_t> numbers;
  std::vector<std::uint64_t> places;  // By group: first its size, then where its next row goes.
  MappedVector<Member> members;
  const Relation::Column& grouped = relation_.columns[column];
  const auto number_of_row = [&] {
    const auto [found, is_new] = numbers.try_emplace(grouped.read(row_), numbers.size());
    if (is_new) places.push_back(0);
    return found->second;
  };
  constexpr std::size_t kMostSources = 1 << 18;
  NumberTable<> by_source;
  std::size_t sources = 0;
  for (Pacer pacer(supervisor); !is_over_; Next()) {
    pacer.Step();
    const std::uint64_t source = grouped.source ? grouped.source(row_) : 0;
    std::uint32_t group = by_source.Find(source);
    if (group == NumberTable<>::kAbsent) {
      group = number_of_row();
      if (grouped.source && sources++ < kMostSources) by_source.Set(source, group);
    }
    ++places[group];
    members.push_back({static_cast<std::uint32_t>(key_), group});
  }
  while (!numbers.empty()) {
    auto entry = numbers.extract(numbers.begin());
    groups_.emplace_back(std::move(entry.key()), entry.mapped());
  }
  std::ranges::sort(groups_, ComesBefore, &std::pair<Cell, std::uint64_t>::first);
  std::uint64_t end = 0;
  for (auto& [value, number] : groups_) {
    const std::uint64_t size = std::exchange(places[number], end);
    end += size;
    number = end;
  }
  order_ = MappedVector<std::uint32_t>(members.size(), Pages::kDense);
  for (const Member& member : members) order_[places[member.group]++] = member.key;
  group_by_ = column;
  next_ = 0;
  Next();
}

}  // namespace heapcensus::explore
