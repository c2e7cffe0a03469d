#include "agent/core/stack_pool.h"

#include <string_view>

namespace heapcensus::agent {
namespace {

std::size_t HashOf(std::span<const StackPool::RawFrame> raw) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(raw.data()), raw.size_bytes()});
}

}  // namespace

std::shared_ptr<const SharedStack> StackPool::Find(std::span<const RawFrame> raw) const {
  const auto found = raw_stacks_.find(HashOf(raw));
  return found == raw_stacks_.end() ? nullptr : found->second;
}

std::shared_ptr<const StackFrame> StackPool::Find(const RawFrame& raw) const {
  const auto found = raw_frames_.find(raw);
  return found == raw_frames_.end() ? nullptr : found->second;
}

template <class Shared>
Shared StackPool::Intern(std::set<Shared, ByContent>& pool, Shared shared) {
  const auto [found, is_new] = pool.insert(std::move(shared));
  if (is_new) stored_bytes_ += BytesOf(**found);
  return *found;
}

std::shared_ptr<const SharedStack> StackPool::Store(std::span<const RawFrame> raw, SharedStack frames) {
  for (std::size_t i = 0; i < raw.size(); ++i) {
    std::shared_ptr<const StackFrame>& known = raw_frames_[raw[i]];
    if (!known) known = Intern(frames_, frames[i]);
    frames[i] = known;
  }
  return raw_stacks_[HashOf(raw)] = Intern(stacks_, std::make_shared<const SharedStack>(std::move(frames)));
}

void StackPool::Forget() {
  raw_frames_.clear();
  raw_stacks_.clear();
  const auto is_unused = [&](const auto& shared) {
    if (shared.use_count() == 1) stored_bytes_ -= BytesOf(*shared);
    return shared.use_count() == 1;
  };
  std::erase_if(stacks_, is_unused);
  std::erase_if(frames_, is_unused);
}

}  // namespace heapcensus::agent
