#include "tool/arguments.h"

#include "explain/gpus.h"
#include "runtime/error.h"

#include <utility>

namespace accord::tool {

using explain::Id;
using runtime::fail;

bool Arguments::takeFlag(std::string_view name) { return std::erase(words, name) != 0; }

std::optional<std::string> Arguments::takeOption(std::string_view name) {
  const std::string joined = std::string(name) + "=";
  const auto option = std::ranges::find_if(
      words, [&](const std::string &word) { return word == name || word.starts_with(joined); });
  if (option == words.end())
    return std::nullopt;
  const auto last = *option == name ? option + 1 : option;
  if (last == words.end())
    fail(Id::BadToolUsage, std::string(name) + " needs a value");
  std::string value = last->substr(last == option ? joined.size() : 0);
  words.erase(option, last + 1);
  return value;
}

std::string Arguments::takeOperand(std::string_view what) {
  if (words.empty())
    fail(Id::BadToolUsage, std::string(what) + " is missing");
  if (words.front().starts_with('-'))
    finish();
  std::string operand = std::move(words.front());
  words.erase(words.begin());
  return operand;
}

std::optional<unsigned> Arguments::takeGpu() {
  const std::optional<std::string> name = takeOption("--gpu");
  if (!name)
    return std::nullopt;
  std::string known;
  for (const explain::Gpu &gpu : explain::gpus) {
    const std::string number = std::to_string(gpu.architecture);
    if (*name == "sm_" + number || *name == "cc" + number)
      return gpu.architecture;
    known += (known.empty() ? "sm_" : ", sm_") + number;
  }
  fail(Id::BadToolUsage, "the GPU '" + *name + "' is not one of " + known);
}

void Arguments::finish() const {
  if (!words.empty())
    fail(Id::BadToolUsage, "'" + words.front() + "' means nothing here");
}

} // namespace accord::tool
