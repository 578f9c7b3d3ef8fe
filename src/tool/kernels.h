#pragma once

#include "image/image.h"

#include <optional>
#include <string>
#include <vector>

namespace accord::tool {

/// The kernels of a file, with their modules' bytes checked and filled in. With a name, only those
/// that have it, and it fails if there are none.
std::vector<image::Kernel> readKernels(const std::string &file,
                                       const std::optional<std::string> &name);

/// The best code of one kind for a GPU, or with none named, for any. Fails if there is none.
const image::Code &bestCode(const image::Kernel &kernel, image::CodeKind kind,
                            std::optional<unsigned> gpu);

/// The registers that each thread of a kernel uses, if its code is machine code that says.
std::optional<uint32_t> registersOf(const image::Code &code);

} // namespace accord::tool
