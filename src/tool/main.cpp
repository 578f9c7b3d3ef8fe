#include "runtime/error.h"
#include "tool/commands.h"

#include <cerrno>
#include <cstring>
#include <iostream>

namespace {

using namespace accord;

constexpr const char *help =
    R"(Looks at this machine's devices, and at the device code in programs built by Accord.

  accord devices [--json]
      Lists the devices, the one that a program would use, and why any cannot be used.

  accord inspect FILE [--json]
      Lists the kernels in a program, library, object file or archive.
  accord inspect FILE --ptx KERNEL [--gpu sm_90]
  accord inspect FILE --spirv KERNEL
      Prints one kernel's code.

  accord module extract FILE FOLDER [--kernel KERNEL]
      Writes the kernels' code into a folder, for ACCORD_MODULE_PATH.
  accord module compile FILE FOLDER --gpu sm_90 [--kernel KERNEL] [--ptxas PROGRAM]
      Compiles the kernels to machine code for a GPU, into such a folder.
  accord module seal MODULE...
      Accepts changes that you have made to modules.

  accord --help | --version
)";

void run(tool::Arguments arguments) {
  if (arguments.empty() || arguments.takeFlag("--help") || arguments.takeFlag("-h")) {
    std::cout << help;
    return;
  }
  if (arguments.takeFlag("--version")) {
    std::cout << "Accord " ACCORD_VERSION "\n";
    return;
  }
  const std::string command = arguments.takeOperand("the command");
  if (command == "devices")
    tool::listDevices(arguments);
  else if (command == "inspect")
    tool::inspect(arguments);
  else if (command == "module")
    tool::manageModules(arguments);
  else
    runtime::fail(explain::Id::BadToolUsage, "'" + command + "' is not a command");
}

} // namespace

int main(int argc, char **argv) {
  runtime::guarded({"accord"}, [&] {
    run(tool::Arguments({argv + 1, argv + argc}));
    if (!std::cout.flush())
      runtime::fail(explain::Id::CannotWriteFile, "the output", std::strerror(errno));
  });
}
