#include "runtime/machine.h"
#include "runtime/settings.h"
#include "tool/commands.h"
#include "tool/json.h"

#include <iomanip>
#include <iostream>

namespace accord::tool {
namespace {

using runtime::Device;
using runtime::DeviceType;
using runtime::Properties;
namespace machine = runtime::machine;

/// The device that a program would use, or why it would fail.
struct Default {
  const Device *device = nullptr;
  std::optional<explain::Message> problem;
};

Default findDefault() try {
  return {&machine::currentDevice(), std::nullopt};
} catch (const runtime::Error &error) {
  return {nullptr, error.message};
}

void printProblem(const explain::Message &problem) {
  std::cout << problem.text << "\n";
  for (const std::string &note : problem.notes)
    std::cout << std::setw(16) << "" << note << "\n";
}

void printText(const Default &chosen) {
  std::cout << std::left;
  for (const DeviceType type : machine::deviceTypes) {
    const runtime::Platform &platform = machine::platform(type);
    if (platform.problem) {
      std::cout << "  " << std::setw(14) << runtime::nameOf(type);
      printProblem(*platform.problem);
    }
    for (const auto &device : platform.devices) {
      const Properties &properties = device->properties;
      std::cout << (device.get() == chosen.device ? "* " : "  ") << std::setw(14) << device->label;
      if (properties.problem)
        printProblem(*properties.problem);
      else
        std::cout << properties.name << " (" << properties.target << ", "
                  << runtime::spellBytes(properties.memoryBytes) << ", " << properties.driver
                  << ")\n";
    }
  }
  if (chosen.problem) {
    std::cout << "\nA program would not start: ";
    printProblem(*chosen.problem);
  } else {
    std::cout << "\nA program would use " << chosen.device->label << ".\n";
  }
}

std::string jsonOf(const std::optional<explain::Message> &problem) {
  return problem ? json::text(problem->text) : json::null;
}

std::string jsonOf(const Properties &properties) {
  return json::object({{"type", json::text(runtime::nameOf(properties.type))},
                       {"number", std::to_string(properties.number)},
                       {"name", json::text(properties.name)},
                       {"vendor", json::text(properties.vendor)},
                       {"driver", json::text(properties.driver)},
                       {"target", json::text(properties.target)},
                       {"memory", std::to_string(properties.memoryBytes)},
                       {"gpu", json::boolean(properties.isGpu)},
                       {"problem", jsonOf(properties.problem)}});
}

void printJson(const Default &chosen) {
  std::vector<std::string> devices;
  std::vector<std::string> missing;
  for (const DeviceType type : machine::deviceTypes) {
    const runtime::Platform &platform = machine::platform(type);
    if (platform.problem)
      missing.push_back(json::object(
          {{"type", json::text(runtime::nameOf(type))}, {"problem", jsonOf(platform.problem)}}));
    for (const auto &device : platform.devices)
      devices.push_back(jsonOf(device->properties));
  }
  std::cout << json::object(
                   {{"default", chosen.problem ? json::null : json::text(chosen.device->label)},
                    {"problem", jsonOf(chosen.problem)},
                    {"devices", json::array(devices)},
                    {"missing", json::array(missing)}})
            << "\n";
}

} // namespace

void listDevices(Arguments &arguments) {
  const bool asJson = arguments.takeFlag("--json");
  arguments.finish();
  (asJson ? printJson : printText)(findDefault());
}

} // namespace accord::tool
