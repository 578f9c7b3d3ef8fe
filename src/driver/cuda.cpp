#include "driver/cuda.h"

#include "driver/process.h"

#include <dlfcn.h>

namespace accord::driver {
namespace {

namespace fs = std::filesystem;

fs::path ifFile(const fs::path &path) {
  std::error_code unreadable;
  return fs::is_regular_file(path, unreadable) ? path : fs::path();
}

Toolkit toolkitIn(const fs::path &folder) {
  Toolkit toolkit{folder, ifFile(folder / "bin/ptxas"),
                  ifFile(folder / "nvvm/libdevice/libdevice.10.bc")};
  // Where Debian's package has it.
  if (toolkit.libdevice.empty())
    toolkit.libdevice = ifFile(folder / "lib/nvidia-cuda-toolkit/libdevice/libdevice.10.bc");
  return toolkit.ptxas.empty() && toolkit.libdevice.empty() ? Toolkit() : toolkit;
}

std::string environment(const char *name) {
  const char *value = std::getenv(name);
  return value != nullptr ? value : "";
}

} // namespace

Toolkit findToolkit(const std::optional<std::string> &chosen) {
  if (chosen == "none")
    return {};
  if (chosen) {
    Toolkit toolkit = toolkitIn(*chosen);
    if (toolkit.folder.empty())
      fail(explain::Id::ToolkitNotFound, "--cuda-path", "in '" + *chosen + "'");
    return toolkit;
  }

  std::vector<fs::path> folders = {environment("CUDA_HOME"), environment("CUDA_PATH")};
  for (const fs::path entry : split(environment("PATH"), ':'))
    if (const fs::path ptxas = ifFile(entry / "ptxas"); !ptxas.empty())
      folders.push_back(fs::canonical(ptxas).parent_path().parent_path());
  folders.emplace_back("/usr/local/cuda");
  for (const fs::path &folder : folders) {
    if (folder == "none")
      break;
    if (Toolkit toolkit = folder.empty() ? Toolkit() : toolkitIn(folder); !toolkit.folder.empty())
      return toolkit;
  }
  return {};
}

std::vector<unsigned> nativeArchitectures() {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (driver == nullptr)
    return {};
  const auto succeeds = [driver](const char *name, auto... arguments) {
    const auto function = reinterpret_cast<int (*)(decltype(arguments)...)>(dlsym(driver, name));
    return function != nullptr && function(arguments...) == 0;
  };
  // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR and _MINOR.
  constexpr int majorAttribute = 75;
  constexpr int minorAttribute = 76;

  std::vector<unsigned> architectures;
  int count = 0;
  if (!succeeds("cuInit", 0U) || !succeeds("cuDeviceGetCount", &count))
    return {};
  for (int i = 0, device = 0, major = 0, minor = 0; i < count; ++i)
    if (succeeds("cuDeviceGet", &device, i) &&
        succeeds("cuDeviceGetAttribute", &major, majorAttribute, device) &&
        succeeds("cuDeviceGetAttribute", &minor, minorAttribute, device))
      architectures.push_back(major * 10 + minor);
  return architectures;
}

} // namespace accord::driver
