// The driver's dealings with the system: its arguments, its messages and the programs that it runs.

#pragma once

#include "explain/message.h"

#include <cstdlib>

namespace accord::driver {

using Command = std::vector<std::string>;

void show(const explain::Message &message);
void say(explain::Id id, const auto &...arguments) { show(explain::message(id, arguments...)); }

[[noreturn]] void fail(explain::Id id, const auto &...arguments) {
  say(id, arguments...);
  std::exit(EXIT_FAILURE);
}

/// Empty pieces are left out.
std::vector<std::string> split(std::string_view list, char separator);

/// Replaces each `@FILE` with the arguments in the file, quoted as for GCC.
std::vector<std::string> expandResponseFiles(const std::vector<std::string> &arguments,
                                             unsigned depth = 0);

/// Returns its exit status, or 128 and the signal that ended it.
int run(const Command &command);
[[noreturn]] void become(const Command &command);

} // namespace accord::driver
