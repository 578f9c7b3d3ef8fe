#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace accord::tool {

/// A command line that is used up as it is understood. Take the options first, then the operands.
class Arguments {
public:
  explicit Arguments(std::vector<std::string> words) : words(std::move(words)) {}

  bool takeFlag(std::string_view name);
  /// Given as `--name value` or `--name=value`.
  std::optional<std::string> takeOption(std::string_view name);
  /// Fails, naming `what`, if there is none.
  std::string takeOperand(std::string_view what);
  /// The architecture of `--gpu sm_90` or `--gpu cc90`.
  std::optional<unsigned> takeGpu();

  [[nodiscard]] bool empty() const { return words.empty(); }
  /// Fails if anything is left.
  void finish() const;

private:
  std::vector<std::string> words;
};

} // namespace accord::tool
