#include "hotspot/library_image.h"

#include <dlfcn.h>
#include <elf.h>

#include <map>
#include <utility>

namespace heapcensus::hotspot {

LibraryImage::LibraryImage(JavaVM& vm) {
  const auto function = reinterpret_cast<Address>(vm.functions->GetEnv);
  Dl_info found{};
  if (dladdr(Pointer(function), &found) == 0) Mismatch("its library cannot be found");
  path_ = found.dli_fname;
  base_ = reinterpret_cast<Address>(found.dli_fbase);
  const auto file = Load<Elf64_Ehdr>(base_);
  for (Address i = 0; i < file.e_phnum; ++i) {
    const auto segment = Load<Elf64_Phdr>(base_ + file.e_phoff + i * file.e_phentsize);
    const Range range{base_ + segment.p_vaddr, base_ + segment.p_vaddr + segment.p_memsz};
    if (segment.p_type == PT_DYNAMIC) dynamic_ = range.begin;
    if (segment.p_type != PT_LOAD) continue;
    if ((segment.p_flags & PF_W) != 0 && range.bytes() > data_.bytes()) data_ = range;
    if (range.Contains(function)) {
      code_ = range;
      code_offset_in_file_ = segment.p_offset;
    }
  }
  if (dynamic_ == 0 || data_.bytes() == 0 || code_.bytes() == 0) Mismatch("its library lacks a segment");
}

void LibraryImage::ForEachImport(const std::function<void(std::string_view, Address)>& visit) const {
  std::map<Elf64_Sxword, Address> entries;
  for (Address at = dynamic_; Load<Elf64_Dyn>(at).d_tag != DT_NULL; at += sizeof(Elf64_Dyn)) {
    entries[Load<Elf64_Dyn>(at).d_tag] = Load<Elf64_Dyn>(at).d_un.d_val;
  }
  // Some loaders relocate these addresses, and some leave them as they are in the file.
  const auto address = [&](Elf64_Sxword tag) { return entries[tag] + (entries[tag] < base_ ? base_ : 0); };
  // A library that was built without a procedure linkage table has its imports in the first table.
  for (const auto& [table, size] : {std::pair(DT_RELA, DT_RELASZ), std::pair(DT_JMPREL, DT_PLTRELSZ)}) {
    const Range range{address(table), address(table) + entries[size]};
    for (Address at = range.begin; at < range.end; at += sizeof(Elf64_Rela)) {
      const auto relocation = Load<Elf64_Rela>(at);
      if (ELF64_R_SYM(relocation.r_info) == 0) continue;
      const auto symbol =
          Load<Elf64_Sym>(address(DT_SYMTAB) + ELF64_R_SYM(relocation.r_info) * sizeof(Elf64_Sym));
      if (symbol.st_shndx != SHN_UNDEF) continue;
      visit(static_cast<const char*>(Pointer(address(DT_STRTAB) + symbol.st_name)),
            base_ + relocation.r_offset);
    }
  }
}

}  // namespace heapcensus::hotspot
