// NVIDIA GPUs, through libcuda. The runtime uses each GPU's primary context, as CUDA's own runtime
// does, so memory and streams pass freely between the two.

#pragma once

#include "runtime/device.h"

namespace accord::runtime::cuda {

Platform findDevices();

} // namespace accord::runtime::cuda
