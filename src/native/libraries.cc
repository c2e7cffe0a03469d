#include "native/libraries.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <span>

#include "base/failure.h"

namespace heapcensus::native {

Libraries::Libraries() {
  const auto take = [](dl_phdr_info* info, std::size_t /*size*/, void* list) {
    return Guarded([&] {
             const std::string_view path = info->dlpi_name == nullptr ? "" : info->dlpi_name;
             Library library{path.empty() ? "the program" : std::string(path.substr(path.rfind('/') + 1)),
                             {~Address{0}, 0},
                             {}};
             for (const auto& segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
               if (segment.p_type != PT_LOAD) continue;
               const Range range{info->dlpi_addr + segment.p_vaddr,
                                 info->dlpi_addr + segment.p_vaddr + segment.p_memsz};
               library.all = {std::min(library.all.begin, range.begin), std::max(library.all.end, range.end)};
               if ((segment.p_flags & PF_W) != 0) library.data.push_back(range);
             }
             if (library.all.end != 0)
               static_cast<std::vector<Library>*>(list)->push_back(std::move(library));
           }).ok()
               ? 0
               : 1;
  };
  if (dl_iterate_phdr(take, &all_) != 0) throw std::bad_alloc();
  std::ranges::sort(all_, {}, [](const Library& library) { return library.all.begin; });
}

const Library* Libraries::At(Address address) const {
  const auto found =
      std::ranges::upper_bound(all_, address, {}, [](const Library& library) { return library.all.end; });
  return found != all_.end() && found->all.Contains(address) ? &*found : nullptr;
}

Address Libraries::Symbol(const char* name) { return reinterpret_cast<Address>(dlsym(RTLD_DEFAULT, name)); }

}  // namespace heapcensus::native
