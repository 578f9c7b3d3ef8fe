#include "image/reader.h"

#include "image/abi.h"
#include "image/checksum.h"

#include <algorithm>
#include <cctype>
#include <cstring>

namespace accord::image {
namespace {

/// Once it has run out, fields are left as they were.
struct Input {
  std::string_view rest;
  bool ranOut = false;

  void operator()(auto &...fields) { (get(fields), ...); }

  std::string_view take(size_t bytes) {
    ranOut = ranOut || bytes > rest.size();
    const std::string_view taken = rest.substr(0, ranOut ? 0 : bytes);
    rest.remove_prefix(taken.size());
    return taken;
  }

  void get(std::string &text) {
    uint32_t size = 0;
    get(size);
    text = take(size);
  }

  void get(auto &field) { take(sizeof field).copy(reinterpret_cast<char *>(&field), sizeof field); }
};

bool hasSoundShape(const Kernel &variant) {
  const uint64_t threads = uint64_t{variant.shape.threads[0]} * variant.shape.threads[1];
  return threads != 0 && threads <= abi::maxBlockThreads &&
         std::ranges::min(variant.shape.iterations) != 0;
}

// The runtime indexes with the axes and divides by the shape, and the tool makes file names of the
// name.
bool isSound(const Kernel &kernel) {
  const auto isNameLetter = [](unsigned char letter) {
    return letter == '_' || std::isalnum(letter) != 0;
  };
  return std::ranges::is_permutation(kernel.nesting, Kernel().nesting) &&
         std::ranges::all_of(kernel.name, isNameLetter) &&
         (!kernel.hasShape() || hasSoundShape(kernel));
}

bool fits(const Placement &placement, uint64_t room) {
  return placement.offset < room && placement.bytes < room &&
         storedBytes(placement.bytes) <= room - placement.offset;
}

} // namespace

std::variant<Reader, Defect> Reader::open(std::string_view bytes) {
  if (!magic.starts_with(bytes.substr(0, magic.size())))
    return Defect::NotAnImage;
  Preamble preamble{};
  Input input{bytes};
  input(preamble);
  if (input.ranOut)
    return Defect::Truncated;
  if (preamble.version != formatVersion)
    return Defect::OtherVersion;
  if (preamble.modulesOffset < sizeof preamble || preamble.modulesOffset > preamble.imageBytes)
    return Defect::Altered;
  if (preamble.imageBytes > bytes.size())
    return Defect::Truncated;

  const std::string_view front = bytes.substr(0, preamble.modulesOffset);
  Reader reader;
  reader.contents.flags = preamble.flags;
  reader.imageBytes = preamble.imageBytes;
  reader.modules = bytes.substr(front.size(), preamble.imageBytes - front.size());
  if (checksum(front.substr(checksummedOffset)) != preamble.checksum ||
      !reader.readIndex(front.substr(sizeof preamble), preamble.kernelCount))
    return Defect::Altered;
  return reader;
}

bool Reader::readIndex(std::string_view index, uint32_t kernelCount) {
  Input input{index};
  for (uint32_t k = 0; k < kernelCount; ++k) {
    Kernel &kernel = contents.kernels.emplace_back();
    std::vector<Placement> &places = placements.emplace_back();
    uint32_t codeCount = 0;
    describeKernel(kernel, input);
    input(codeCount);
    const bool leadsOnwards =
        kernel.variant == 0 || (kernel.variant > k && kernel.variant < kernelCount);
    if (input.ranOut || !isSound(kernel) || !leadsOnwards)
      return false;
    for (uint32_t c = 0; c < codeCount; ++c) {
      Code &code = kernel.codes.emplace_back();
      describeCode(code, input);
      input(places.emplace_back());
      if (input.ranOut || code.kind > CodeKind::Spirv || !fits(places.back(), modules.size()))
        return false;
    }
  }
  return true;
}

std::variant<std::vector<Reader>, Defect> Reader::openAll(std::string_view section) {
  std::vector<Reader> readers;
  for (size_t at = section.find_first_not_of('\0'); at != std::string_view::npos;
       at = section.find_first_not_of('\0', at + readers.back().imageBytes)) {
    auto opened = open(section.substr(at));
    if (const auto *defect = std::get_if<Defect>(&opened))
      return *defect;
    readers.push_back(std::get<Reader>(std::move(opened)));
  }
  return readers;
}

std::optional<std::string_view> Reader::module(size_t kernel, size_t code) const {
  const Placement &placement = placements[kernel][code];
  const std::string_view stored = modules.substr(placement.offset, storedBytes(placement.bytes));
  if (checksum(stored) != placement.checksum || stored[placement.bytes] != '\0')
    return std::nullopt;
  return stored.substr(0, placement.bytes);
}

} // namespace accord::image
