// The commands of the `accord` tool. Each fails by throwing runtime::Error.

#pragma once

#include "tool/arguments.h"

namespace accord::tool {

void listDevices(Arguments &arguments);
void inspect(Arguments &arguments);
void manageModules(Arguments &arguments);

} // namespace accord::tool
