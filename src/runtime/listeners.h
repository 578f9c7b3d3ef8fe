#pragma once

#include "runtime/events.h"

#include <memory>

namespace accord::runtime {

/// Prints a line for each event that `mask`, the value of NV_ACC_NOTIFY, asks for.
std::unique_ptr<Listener> makeNotifier(uint64_t mask);
/// Sums time and bytes by source line, and prints them at exit.
std::unique_ptr<Listener> makeTimeTable();

} // namespace accord::runtime
