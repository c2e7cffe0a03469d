#pragma once

#include <string>

#include "output/safe_open.h"

namespace heapcensus {

/// A file that is written beside its place, and then put there in one step, so that no reader sees a part of
/// it. A pipe or a device is written to directly. Its calls throw a Failure.
class SpareFile {
 public:
  /// With `keeps_mode`, a file of ours that is replaced passes its permissions on.
  SpareFile(std::string path, unsigned mode, bool keeps_mode);
  SpareFile(SpareFile&&) = delete;
  /// Removes the spare unless it has been put in place.
  ~SpareFile();

  int descriptor() const { return file_.get(); }
  void PutInPlace();

 private:
  std::string path_;
  OpenedFile target_;
  std::string spare_name_;  // One that a collector of `*.prom` files passes over.
  Descriptor file_;
};

}  // namespace heapcensus
