// Runs NVIDIA's assembler.

#pragma once

#include "image/image.h"
#include "ir/options.h"
#include "ir/reporter.h"

namespace accord::targets::ptx {

/// Machine code for the GPU that `ptx` was written for. Nothing if this `ptxas` does not know that
/// GPU, for then the PTX serves it; any other failure is reported.
std::optional<image::Code> assemble(const image::Code &ptx, const image::Kernel &kernel,
                                    const ir::Options &options, ir::Reporter &reporter);

} // namespace accord::targets::ptx
