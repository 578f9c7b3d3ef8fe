// Reads the plugin's arguments, which the driver passes as -fplugin-arg-accord-NAME[=VALUE].

#pragma once

#include "ir/options.h"

#include <string_view>

namespace accord::plugin {

struct Arguments {
  ir::Options options;
  /// Prints the front end's table to standard output.
  bool printDirectives = false;

  /// False if there is no such argument.
  bool read(std::string_view argument);
};

} // namespace accord::plugin
