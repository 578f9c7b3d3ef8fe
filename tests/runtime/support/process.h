// The runtime reads its environment once and ends the program on an error, so each test of it runs
// in a process of its own.

#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace accord::test {

using Environment = std::map<std::string, std::string>;

struct Outcome {
  /// The exit status, or minus the signal that ended it.
  int status;
  std::string out;
  std::string err;
};

std::ostream &operator<<(std::ostream &stream, const Outcome &outcome);

/// The status of a child in which an expectation failed.
inline constexpr int expectationFailed = 99;

Outcome runInChild(const Environment &environment, const std::function<void()> &body);
Outcome runCommand(const Environment &environment, std::vector<std::string> command);

// NOLINTBEGIN(readability-identifier-naming)
MATCHER(Succeeds, "") { return arg.status == 0 && arg.err.empty(); }
MATCHER_P(FailsWith, pattern, "") {
  return arg.status == 1 && testing::Value(arg.err, testing::ContainsRegex(pattern));
}
MATCHER_P(WarnsOf, pattern, "") {
  return arg.status == 0 && testing::Value(arg.err, testing::ContainsRegex(pattern));
}
// NOLINTEND(readability-identifier-naming)

/// A new folder that is removed with all that it holds.
class Folder {
public:
  Folder();
  Folder(const Folder &) = delete;
  Folder &operator=(const Folder &) = delete;
  ~Folder() { std::filesystem::remove_all(path); }

  std::filesystem::path path;
};

} // namespace accord::test
