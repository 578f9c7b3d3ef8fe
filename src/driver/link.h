// Links a program. If its kernels call functions in other files, that takes two rounds: the first
// gathers the files' device code, from which `accord-link` makes the kernels for the second.

#pragma once

#include "driver/process.h"
#include "driver/request.h"

#include <filesystem>

namespace accord::driver {

/// Returns the exit status. After a failure there is no output.
int link(Command clang, const Request &request, const std::filesystem::path &deviceLinker);

} // namespace accord::driver
