#include "tool/kernels.h"

#include "image/elf.h"
#include "runtime/error.h"
#include "runtime/modules/compiled_file.h"
#include "runtime/modules/program_file.h"
#include "runtime/modules/selection.h"

#include <algorithm>

namespace accord::tool {

using explain::Id;

std::vector<image::Kernel> readKernels(const std::string &file,
                                       const std::optional<std::string> &name) {
  const runtime::ProgramFile program(file);
  std::vector<image::Kernel> kernels;
  for (const image::Reader &reader : program.images) {
    for (size_t index = 0; index < reader.index().kernels.size(); ++index) {
      if (name && reader.index().kernels[index].name != *name)
        continue;
      image::Kernel &kernel = kernels.emplace_back(reader.index().kernels[index]);
      for (size_t code = 0; code < kernel.codes.size(); ++code) {
        const std::optional<std::string_view> bytes = reader.module(index, code);
        if (!bytes)
          runtime::failOnDefect(image::Defect::Altered, file);
        kernel.codes[code].bytes = *bytes;
      }
    }
  }
  if (name && kernels.empty())
    runtime::fail(Id::NoSuchKernel, file, *name);
  return kernels;
}

const image::Code &bestCode(const image::Kernel &kernel, image::CodeKind kind,
                            std::optional<unsigned> gpu) {
  const runtime::Accepts any{gpu.value_or(UINT32_MAX), INT32_MAX, UINT32_MAX, UINT32_MAX};
  for (const size_t index : runtime::rankCodes(kernel.codes, any))
    if (kernel.codes[index].kind == kind)
      return kernel.codes[index];
  const std::string what = kind == image::CodeKind::Ptx ? "PTX" : "SPIR-V";
  runtime::fail(Id::NoSuchCode, kernel.name, gpu ? what + " for sm_" + std::to_string(*gpu) : what);
}

// The section .nv.info is a list of attributes. Each has a format, a number and two bytes, which in
// format 4 count the bytes that follow. A count of registers follows its function's symbol.
std::optional<uint32_t> registersOf(const image::Code &code) {
  constexpr uint8_t sizedFormat = 4;
  constexpr uint8_t registerCount = 0x2f;
  struct Attribute {
    uint8_t format;
    uint8_t number;
    uint16_t bytes;
    uint32_t symbol;
    uint32_t value;
  };
  std::optional<uint32_t> most;
  for (const image::Section &section :
       image::readSections(code.bytes).value_or(std::vector<image::Section>())) {
    for (size_t at = 0; section.name == ".nv.info" && at < section.bytes.size();) {
      Attribute attribute{};
      section.bytes.copy(reinterpret_cast<char *>(&attribute), sizeof attribute, at);
      if (attribute.format == sizedFormat && attribute.number == registerCount)
        most = std::max(most.value_or(0), attribute.value);
      at += 4 + (attribute.format == sizedFormat ? attribute.bytes : 0);
    }
  }
  return most;
}

} // namespace accord::tool
