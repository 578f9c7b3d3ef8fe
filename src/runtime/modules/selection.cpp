#include "runtime/modules/selection.h"

#include "explain/gpus.h"

#include <algorithm>
#include <tuple>

namespace accord::runtime {
namespace {

using explain::Id;
using image::Code;
using image::CodeKind;

bool fitsHardware(const Code &code, const Accepts &device) {
  switch (code.kind) {
  case CodeKind::Cubin:
    return explain::machineCodeRuns(code.architecture, device.architecture);
  case CodeKind::Ptx:
    return device.architecture != 0 && code.architecture <= device.architecture;
  case CodeKind::Spirv:
    return device.spirvVersion != 0 && (code.needs & ~device.features) == 0;
  }
  return false;
}

bool fitsDriver(const Code &code, const Accepts &device) {
  if (code.kind == CodeKind::Spirv)
    return code.version <= device.spirvVersion;
  // Only a driver newer than the table can say whether it reads PTX newer than the table.
  return code.kind == CodeKind::Cubin || code.version <= explain::newestPtx(device.cudaVersion) ||
         device.cudaVersion > explain::ptxVersions.back().cuda;
}

const char *firstFeatureIn(uint32_t features) {
  if ((features & Code::Doubles) != 0)
    return "double precision";
  return (features & Code::Atomics64) != 0 ? "64-bit atomic operations"
                                           : "a feature that this runtime does not know";
}

explain::Message whyNoSpirvRuns(const image::Kernel &kernel, const Accepts &device,
                                const std::string &deviceName) {
  const auto code = std::ranges::find(kernel.codes, CodeKind::Spirv, &Code::kind);
  if (code == kernel.codes.end())
    return kernel.whyNoSpirv.empty()
               ? explain::message(Id::NotBuiltForDevice, deviceName)
               : explain::message(Id::KernelHasNoSpirv, deviceName, kernel.whyNoSpirv);
  return explain::message(Id::DeviceLacksFeature, deviceName,
                          fitsHardware(*code, device)
                              ? describe(*code)
                              : firstFeatureIn(code->needs & ~device.features));
}

} // namespace

std::vector<size_t> rankCodes(std::span<const Code> codes, const Accepts &device) {
  std::vector<size_t> ranked;
  for (size_t index = 0; index < codes.size(); ++index)
    if (fitsHardware(codes[index], device) && fitsDriver(codes[index], device))
      ranked.push_back(index);
  std::ranges::sort(ranked, std::greater(), [&](size_t index) {
    const Code &code = codes[index];
    return std::tuple(code.kind == CodeKind::Cubin, code.architecture, code.version, ~index);
  });
  return ranked;
}

explain::Message whyNoCodeRuns(const image::Kernel &kernel, const Accepts &device,
                               const std::string &deviceName) {
  if (device.architecture == 0)
    return whyNoSpirvRuns(kernel, device, deviceName);

  const Code *oldestPtx = nullptr;
  std::string builtFor;
  for (const Code &code : kernel.codes) {
    if (code.kind == CodeKind::Spirv)
      continue;
    builtFor += (builtFor.empty() ? "" : ", ") + describe(code);
    if (fitsHardware(code, device) && (oldestPtx == nullptr || code.version < oldestPtx->version))
      oldestPtx = &code;
  }
  if (builtFor.empty())
    return explain::message(Id::NotBuiltForDevice, deviceName);
  if (oldestPtx == nullptr)
    return explain::message(Id::NoCodeForGpu, deviceName, device.architecture, builtFor);
  const explain::PtxVersion *needed = explain::findPtx(oldestPtx->version);
  return explain::message(Id::DriverTooOldForPtx, explain::dotted(oldestPtx->version),
                          explain::dotted(explain::newestPtx(device.cudaVersion)),
                          needed != nullptr ? needed->driver
                                            : explain::ptxVersions.back().driver + 1);
}

std::string describe(const Code &code) {
  const std::string gpu = " for sm_" + std::to_string(code.architecture);
  if (code.kind == CodeKind::Cubin)
    return "machine code" + gpu;
  const std::string version = explain::dotted(code.version);
  return code.kind == CodeKind::Ptx ? "PTX " + version + gpu : "SPIR-V " + version;
}

const char *extensionOf(CodeKind kind) {
  static constexpr std::array extensions = {"ptx", "cubin", "spv"};
  return extensions.at(static_cast<size_t>(kind));
}

} // namespace accord::runtime
