#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "analysis/supervisor.h"
#include "base/descriptor.h"

namespace heapcensus::hprof {

/// Some numbered tables in one file, which is mapped. So they take page cache, which the kernel can drop, and
/// not memory. A table for which there is no file, or no room in it, lies in memory instead.
class IndexPart {
 public:
  explicit IndexPart(Descriptor file) : file_(std::move(file)) {}
  IndexPart(IndexPart&&) = delete;
  ~IndexPart();

  /// Any thread may add tables.
  template <class T>
  void Put(std::size_t number, std::span<const T> table) {
    Add(number, table.size_bytes(), table.data());
  }
  /// A table of zeros, to be filled.
  template <class T>
  std::span<T> Allocate(std::size_t number, std::size_t count) {
    return {static_cast<T*>(Add(number, count * sizeof(T), nullptr)), count};
  }

  template <class T>
  std::span<const T> Table(std::size_t number) const {
    return {static_cast<const T*>(tables_.at(number).data), tables_.at(number).bytes / sizeof(T)};
  }

 private:
  friend class IndexStore;

  struct Mapped {
    void* data = nullptr;
    std::uint64_t bytes = 0;
    std::uint64_t offset = 0;
  };

  void* Add(std::size_t number, std::size_t bytes, const void* contents);
  void* AddToFile(std::size_t bytes, const void* contents, std::uint64_t& offset);
  std::uint64_t Checksum(const std::string& name, Supervisor& supervisor) const;
  /// Ends the file with the list of its tables, and the checksum. False if the file is not whole.
  bool Seal(const std::string& name, Supervisor& supervisor);
  /// False unless the file is just as Seal left it, under that name.
  bool Load(const std::string& name, Supervisor& supervisor);

  Descriptor file_;
  std::mutex mutex_;
  std::vector<Mapped> tables_;
  std::uint64_t end_ = 0;
  bool is_whole_ = true;
};

/// What has been worked out about one dump, in parts that each follow from the dump alone. It is only a
/// cache. A part gets its name in the folder once it is whole, so several processes can use the folder at
/// once.
class IndexStore {
 public:
  static constexpr std::uint64_t kDefaultLimitBytes = std::uint64_t{10} << 30;

  struct Place {
    std::string folder;          ///< Where parts are kept between runs; empty for nowhere.
    std::string key;             ///< Tells this dump from every other.
    std::string scratch_folder;  ///< For files without a name, where `folder` takes none; empty for memory.
    std::uint64_t limit_bytes = kDefaultLimitBytes;  ///< For the whole folder.
  };

  IndexStore() = default;
  explicit IndexStore(Place place);

  /// Whether a later run will find the parts.
  bool lasts() const { return folder_.valid(); }
  /// Null if it has not been built.
  const IndexPart* Find(const std::string& name, Supervisor& supervisor);
  const IndexPart& Get(const std::string& name, Supervisor& supervisor,
                       const std::function<void(IndexPart&)>& build);
  /// Writes dirty pages out, so that the kernel can drop them.
  void Flush() const;

 private:
  std::string FileName(const std::string& name) const;
  void Keep(const std::string& name, const IndexPart& part) const;
  void Trim() const;

  Place place_;
  Descriptor folder_;
  std::map<std::string, std::unique_ptr<IndexPart>> parts_;
  std::vector<const IndexPart*> written_;
};

}  // namespace heapcensus::hprof
