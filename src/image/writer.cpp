#include "image/checksum.h"
#include "image/format.h"
#include "image/image.h"

#include <algorithm>
#include <cstring>

namespace accord::image {
namespace {

struct Output {
  std::string bytes;

  void operator()(const auto &...fields) { (put(fields), ...); }

  void put(const std::string &text) {
    put(static_cast<uint32_t>(text.size()));
    bytes += text;
  }

  template <class Field> void put(const Field &field) {
    static_assert(std::has_unique_object_representations_v<Field>);
    bytes.append(reinterpret_cast<const char *>(&field), sizeof field);
  }
};

Placement place(const std::string &module, std::string &modules) {
  const size_t offset = modules.size();
  modules += module;
  modules.resize(offset + storedBytes(module.size()));
  return {offset, module.size(), checksum(std::string_view(modules).substr(offset))};
}

} // namespace

std::string write(const Image &image) {
  Output output{std::string(sizeof(Preamble), '\0')};
  std::string modules;
  for (const Kernel &kernel : image.kernels) {
    describeKernel(kernel, output);
    output(static_cast<uint32_t>(kernel.codes.size()));
    for (const Code &code : kernel.codes) {
      describeCode(code, output);
      output(place(code.bytes, modules));
    }
  }
  std::string &front = output.bytes;
  front.resize(aligned(front.size()));

  Preamble preamble{.magic = {},
                    .version = formatVersion,
                    .checksum = 0,
                    .imageBytes = front.size() + modules.size(),
                    .modulesOffset = front.size(),
                    .flags = image.flags,
                    .kernelCount = static_cast<uint32_t>(image.kernels.size())};
  std::ranges::copy(magic, preamble.magic.begin());
  std::memcpy(front.data(), &preamble, sizeof preamble);
  preamble.checksum = checksum(std::string_view(front).substr(checksummedOffset));
  std::memcpy(front.data(), &preamble, sizeof preamble);
  return front + modules;
}

} // namespace accord::image
