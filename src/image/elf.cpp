#include "image/elf.h"

#include <ar.h>
#include <elf.h>

#include <charconv>
#include <cstdint>

namespace accord::image {
namespace {

std::optional<std::string_view> slice(std::string_view file, uint64_t offset, uint64_t bytes) {
  if (offset > file.size() || bytes > file.size() - offset)
    return std::nullopt;
  return file.substr(offset, bytes);
}

template <class Record> std::optional<Record> record(std::string_view file, uint64_t offset) {
  const auto bytes = slice(file, offset, sizeof(Record));
  if (!bytes)
    return std::nullopt;
  Record result;
  bytes->copy(reinterpret_cast<char *>(&result), sizeof result);
  return result;
}

bool readElf(std::string_view file, std::vector<Section> &sections) {
  const auto header = record<Elf64_Ehdr>(file, 0);
  if (!header || !file.starts_with(ELFMAG) || header->e_ident[EI_CLASS] != ELFCLASS64 ||
      header->e_shoff == 0 || !slice(file, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr)))
    return false;
  const auto entry = [&](uint64_t index) {
    return record<Elf64_Shdr>(file, header->e_shoff + (index * sizeof(Elf64_Shdr)));
  };
  // Numbers too large for the file's header are in the first entry.
  const auto first = entry(0);
  if (!first)
    return false;
  const uint64_t count = header->e_shnum != 0 ? header->e_shnum : first->sh_size;
  const auto table = entry(header->e_shstrndx != SHN_XINDEX ? header->e_shstrndx : first->sh_link);
  const auto names = table ? slice(file, table->sh_offset, table->sh_size) : std::nullopt;
  if (!names)
    return false;

  for (uint64_t index = 1; index < count; ++index) {
    const auto section = entry(index);
    if (!section || section->sh_name >= names->size())
      return false;
    if (section->sh_type == SHT_NOBITS)
      continue;
    const auto bytes = slice(file, section->sh_offset, section->sh_size);
    if (!bytes)
      return false;
    const std::string_view name = names->substr(section->sh_name);
    sections.push_back({name.substr(0, name.find('\0')), *bytes});
  }
  return true;
}

bool readArchive(std::string_view file, std::vector<Section> &sections) {
  for (uint64_t at = SARMAG; at < file.size();) {
    const auto header = record<ar_hdr>(file, at);
    uint64_t bytes = 0;
    if (!header ||
        std::from_chars(header->ar_size, std::end(header->ar_size), bytes).ec != std::errc())
      return false;
    const auto member = slice(file, at + sizeof(ar_hdr), bytes);
    if (!member || (member->starts_with(ELFMAG) && !readElf(*member, sections)))
      return false;
    at += sizeof(ar_hdr) + bytes + (bytes % 2);
  }
  return true;
}

} // namespace

std::optional<std::vector<Section>> readSections(std::string_view file) {
  std::vector<Section> sections;
  if (!(file.starts_with(ARMAG) ? readArchive(file, sections) : readElf(file, sections)))
    return std::nullopt;
  return sections;
}

bool isSharedLibrary(std::string_view file) {
  const auto header = record<Elf64_Ehdr>(file, 0);
  return header && file.starts_with(ELFMAG) && header->e_type == ET_DYN;
}

} // namespace accord::image
