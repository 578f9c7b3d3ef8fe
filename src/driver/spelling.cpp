#include "driver/spelling.h"

#include "driver/process.h"
#include "manual/search.h"

#include <algorithm>
#include <cctype>

namespace accord::driver {
namespace {

using explain::Id;

/// In small letters, and without the dashes in front.
std::string lettersOf(std::string_view name) {
  std::string letters(name.substr(std::min(name.find_first_not_of('-'), name.size())));
  std::ranges::transform(letters, letters.begin(), [](unsigned char c) { return std::tolower(c); });
  return letters;
}

} // namespace

bool isSlip(std::string_view typed, std::string_view meant) {
  return typed != meant && manual::editDistance(lettersOf(typed), lettersOf(meant)) <= 1;
}

void refuseFlag(const std::string &flag, std::initializer_list<std::string> readings) {
  for (const std::string &reading : readings)
    if (reading != flag && !manual::lookUp(reading).empty())
      fail(Id::MisspeltName, "flag", flag, reading);
  for (const std::string &reading : readings)
    if (const std::optional<std::string> guess = manual::nearestName(reading))
      fail(Id::MisspeltName, "flag", flag, *guess);
  fail(Id::UnknownFlag, flag);
}

void refuseIfMisspelt(const std::string &flag) {
  const std::string name = flag.substr(0, flag.find_first_of("=:"));
  // The first letter must be right: -lgpu and -DACC are flags of Clang's, with their values.
  for (const std::string own :
       {"-acc", "-noacc", "-gpu", "-Minfo", "-cudalib", "-static-libaccord"})
    if (name.starts_with('-') && lettersOf(name).starts_with(lettersOf(own).front()) &&
        (isSlip(name, own) || flag.starts_with(own + ":")))
      fail(Id::MisspeltName, "flag", flag,
           name == flag ? own : own + "=" + flag.substr(name.size() + 1));
}

} // namespace accord::driver
