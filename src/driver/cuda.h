// Finds what NVIDIA software this machine has. None of it is needed.

#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace accord::driver {

/// Each path is empty if that part is not there.
struct Toolkit {
  std::filesystem::path folder;
  std::filesystem::path ptxas;
  std::filesystem::path libdevice;
};

/// Looks in `chosen`, or else in CUDA_HOME, CUDA_PATH, beside a ptxas on PATH, and in
/// /usr/local/cuda. The folder "none" stops the search.
Toolkit findToolkit(const std::optional<std::string> &chosen);

/// Of this machine's GPUs: 90 for sm_90.
std::vector<unsigned> nativeArchitectures();

} // namespace accord::driver
