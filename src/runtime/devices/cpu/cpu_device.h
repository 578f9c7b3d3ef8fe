// The `multicore` and `host` devices. They share the host's memory, so data clauses move nothing,
// and they finish each operation before returning, so there is nothing to wait for.

#pragma once

#include "runtime/device.h"

namespace accord::runtime::cpu {

Platform findDevices(DeviceType type);

} // namespace accord::runtime::cpu
