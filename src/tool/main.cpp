#include "runtime/error.h"
#include "tool/commands.h"

#include <cerrno>
#include <cstring>
#include <iostream>

namespace {

using namespace accord;

void run(const std::vector<std::string> &words) {
  if (!words.empty() && words.front() == "explain") {
    tool::explainWords({words.begin() + 1, words.end()});
    return;
  }
  tool::Arguments arguments(words);
  if (words.empty() || arguments.takeFlag("--help") || arguments.takeFlag("-h")) {
    tool::printHelp(arguments.empty() ? "accord" : arguments.takeOperand("the command"));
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
    tool::refuseCommand(command);
}

} // namespace

int main(int argc, char **argv) {
  return runtime::guarded({"accord"}, [&] {
    if (argc > 1 && std::string_view(argv[1]) == "profile")
      return tool::profile({argv + 2, argv + argc});
    run({argv + 1, argv + argc});
    if (!std::cout.flush())
      runtime::fail(explain::Id::CannotWriteFile, "the output", std::strerror(errno));
    return EXIT_SUCCESS;
  });
}
