#include "runtime/settings.h"

#include "runtime/error.h"
#include "runtime/immortal.h"
#include "runtime/range.h"

#include <array>
#include <cctype>
#include <charconv>
#include <climits>
#include <cstdlib>
#include <sstream>

namespace accord::runtime {
namespace {

constexpr std::array typeNames = {"none",   "default", "host",      "not_host",
                                  "nvidia", "opencl",  "multicore", "radeon"};

/// The standard lets a value have any case, and spaces around it.
std::string word(const char *variable) {
  const char *value = std::getenv(variable);
  std::string text = value != nullptr ? value : "";
  text.erase(0, text.find_first_not_of(" \t\r\n"));
  text.erase(text.find_last_not_of(" \t\r\n") + 1);
  for (char &letter : text)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

DeviceType deviceType(const char *variable) {
  const std::string text = word(variable);
  if (text.empty())
    return DeviceType::Default;
  const auto *found = std::find(typeNames.begin() + 1, typeNames.end(), text);
  if (found == typeNames.end())
    fail(Id::BadSetting, variable, text, "nvidia, opencl, multicore, host, not_host or default");
  return static_cast<DeviceType>(found - typeNames.begin());
}

size_t cpuLevel(const char *variable) {
  const std::string text = word(variable);
  const auto *found = std::ranges::find(cpuLevelNames, text.empty() ? cpuLevelNames.back() : text);
  if (found == cpuLevelNames.end())
    fail(Id::BadSetting, variable, text, "x86-64, x86-64-v3 or x86-64-v4");
  return found - cpuLevelNames.begin();
}

std::optional<uint64_t> number(const char *variable, uint64_t least, uint64_t most) {
  const std::string text = word(variable);
  if (text.empty())
    return std::nullopt;
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || *end != '\0' || value < least || value > most)
    fail(Id::BadSetting, variable, text,
         "a whole number from " + std::to_string(least) + " to " + std::to_string(most));
  return value;
}

std::optional<double> fraction(const char *variable) {
  const std::string text = word(variable);
  if (text.empty())
    return std::nullopt;
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || *end != '\0' || !(value >= 0 && value <= 1))
    fail(Id::BadSetting, variable, text, "a number from 0 to 1, such as 1e-6");
  return value;
}

std::optional<uint64_t> size(const char *variable) {
  const std::string text = word(variable);
  if (text.empty())
    return std::nullopt;
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  std::string_view unit = end;
  if (unit.ends_with('b'))
    unit.remove_suffix(1);
  constexpr std::array<std::string_view, 4> units = {"", "k", "m", "g"};
  const auto shift = 10 * (std::ranges::find(units, unit) - units.begin());
  if (error != std::errc() || shift > 30 || value > (UINT64_MAX >> shift))
    fail(Id::BadSetting, variable, text, "a size such as 4096, 64K, 512M or 2G");
  return value << shift;
}

// Code is loaded from these folders, so a setuid program must not take them from its caller.
std::string folders(const char *variable) {
  const char *value = secure_getenv(variable);
  return value != nullptr ? value : "";
}

std::filesystem::path cacheFolder() {
  if (std::string chosen = folders("ACCORD_CACHE_DIR"); !chosen.empty())
    return chosen;
  if (const std::string caches = folders("XDG_CACHE_HOME"); caches.starts_with('/'))
    return caches + "/accord";
  const std::string home = folders("HOME");
  return home.starts_with('/') ? home + "/.cache/accord" : "";
}

/// What a launcher tells each process about the ranks on its machine.
struct Launcher {
  const char *rank;
  /// Null for a scheduler, which gives each task its own cores.
  const char *ranks;
};

// Schedulers come last, since an mpirun inside a job leaves the job script's values in place.
constexpr auto launchers = std::to_array<Launcher>({
    {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
    {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    {"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"},
    {"FLUX_TASK_LOCAL_ID", nullptr},
    {"SLURM_LOCALID", nullptr},
});

void readRanks(Settings &read) {
  for (const Launcher &launcher : launchers) {
    if (const std::optional<uint64_t> rank = number(launcher.rank, 0, INT_MAX)) {
      read.localRank = *rank;
      if (launcher.ranks != nullptr && word("OMP_NUM_THREADS").empty())
        read.ranksSharingCores = number(launcher.ranks, 1, INT_MAX).value_or(1);
      return;
    }
  }
}

Settings readSettings() {
  Settings read;
  read.deviceType = deviceType("ACC_DEVICE_TYPE");
  read.deviceNumber = number("ACC_DEVICE_NUM", 0, INT_MAX);
  read.cores = number("ACC_NUM_CORES", 1, 4096).value_or(0);
  read.cpuLevel = cpuLevel("ACCORD_CPU_LEVEL");
  readRanks(read);
  read.notify = number("NV_ACC_NOTIFY", 0, 63).value_or(0);
  read.time = number("NV_ACC_TIME", 0, 1) == 1;
  read.profileSocket = folders("ACCORD_PROFILE_SOCKET");
  read.compareTolerance = fraction("ACCORD_COMPARE_TOLERANCE");
  if (const std::optional<uint64_t> tiles = number("ACCORD_TILE_STEPS", 0, 1))
    read.tilesSteps = tiles == 1;
  read.heapBytes = std::max(size("NV_ACC_CUDA_HEAPSIZE").value_or(256 * mebibyte), 64 * kibibyte);
  read.stackBytes = size("NV_ACC_CUDA_STACKSIZE").value_or(0);
  read.blas = folders("ACCORD_BLAS");
  read.cacheBytes = size("ACCORD_CACHE_SIZE").value_or(256 * mebibyte);
  if (read.cacheBytes != 0)
    read.cacheFolder = cacheFolder();

  // An empty entry does not mean the current folder: the user did not name that.
  std::istringstream path(folders("ACCORD_MODULE_PATH"));
  for (std::string folder; std::getline(path, folder, ':');)
    if (!folder.empty())
      read.modulePath.emplace_back(folder);

  if (!word("ACC_PROFLIB").empty())
    warn(Id::NoProfilingInterface);
  return read;
}

} // namespace

const Settings &settings() {
  static Immortal<Settings> once(readSettings());
  return *once;
}

const char *nameOf(DeviceType type) { return typeNames.at(static_cast<size_t>(type)); }

} // namespace accord::runtime
