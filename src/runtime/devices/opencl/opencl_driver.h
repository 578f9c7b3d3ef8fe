// Devices that take SPIR-V, through the OpenCL loader. Their memory is coarse-grained shared
// virtual memory: a pointer to it means the same in any kernel and any object, but only copies
// reach it from the host.

#pragma once

#include "runtime/device.h"

namespace accord::runtime::opencl {

/// Those that can be used come first, and among them the GPUs.
Platform findDevices();

} // namespace accord::runtime::opencl
