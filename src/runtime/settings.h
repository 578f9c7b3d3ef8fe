// The environment variables, read once.

#pragma once

#include "image/abi.h"

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

namespace accord::runtime {

using abi::DeviceType;

inline constexpr std::array cpuLevelNames = {"x86-64", "x86-64-v3", "x86-64-v4"};

struct Settings {
  DeviceType deviceType = DeviceType::Default;
  std::optional<int> deviceNumber;
  /// Zero leaves the number of threads to OpenMP.
  unsigned cores = 0;
  /// The greatest index into abi::CpuKernel::run that may be used.
  size_t cpuLevel = 0;
  /// This process's place among the MPI ranks on this machine; zero without MPI.
  unsigned localRank = 0;
  /// How many ranks divide the machine's cores among them, unless the user has set the threads.
  unsigned ranksSharingCores = 1;
  /// A sum of Event::Kind values.
  uint64_t notify = 0;
  bool time = false;
  /// Where `accord profile` listens; empty if it is not running.
  std::string profileSocket;
  std::optional<double> compareTolerance;
  /// Whether time steps run in tiles wherever they can, or never; unset for where that pays.
  std::optional<bool> tilesSteps;
  uint64_t heapBytes = 0;
  /// Zero leaves the size to the runtime.
  uint64_t stackBytes = 0;
  std::vector<std::filesystem::path> modulePath;
  /// Empty when there is to be no cache.
  std::filesystem::path cacheFolder;
  uint64_t cacheBytes = 0;
  /// The CPU's library for matrix products; "none" for no library on any device, or empty.
  std::string blas;
};

/// Fails if a variable has a value that means nothing.
const Settings &settings();

/// As ACC_DEVICE_TYPE spells it.
const char *nameOf(DeviceType type);

} // namespace accord::runtime
