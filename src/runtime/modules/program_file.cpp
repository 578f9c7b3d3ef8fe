#include "runtime/modules/program_file.h"

#include "image/elf.h"
#include "runtime/error.h"
#include "runtime/modules/compiled_file.h"

#include <cerrno>
#include <cstring>

namespace accord::runtime {

ProgramFile::ProgramFile(const std::filesystem::path &path) : file(path) {
  if (!file.bytes)
    fail(Id::CannotReadFile, path.string(), std::strerror(errno));
  const auto sections = image::readSections(*file.bytes);
  if (!sections)
    fail(Id::NotAProgram, path.string());
  for (const image::Section &section : *sections) {
    if (section.name != image::sectionName)
      continue;
    auto opened = image::Reader::openAll(section.bytes);
    if (const auto *defect = std::get_if<image::Defect>(&opened))
      failOnDefect(*defect, path.string());
    for (image::Reader &reader : std::get<std::vector<image::Reader>>(opened))
      images.push_back(std::move(reader));
  }
}

Targets targetsOfThisProgram() try {
  const ProgramFile program("/proc/self/exe");
  Targets targets{false, false, false};
  bool hasKernels = false;
  for (const image::Reader &reader : program.images) {
    for (const image::Kernel &kernel : reader.index().kernels) {
      hasKernels = true;
      targets.threads |= (reader.index().flags & image::Image::OneThread) == 0;
      targets.opencl |= !kernel.whyNoSpirv.empty();
      for (const image::Code &code : kernel.codes)
        (code.kind == image::CodeKind::Spirv ? targets.opencl : targets.nvidia) = true;
    }
  }
  return hasKernels ? targets : Targets{};
} catch (const Error &) {
  // A program need not be able to read itself, and damage is reported when a kernel is launched.
  return {};
}

} // namespace accord::runtime
