#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace accord::runtime {

/// Nothing, with errno set, unless the path is a regular file that can be read.
std::optional<std::string> readFile(const std::filesystem::path &path);

/// Writes a file whole or not at all, whoever else is writing it and whenever this process dies.
/// False, with errno set, if it could not.
bool replaceFile(const std::filesystem::path &path, std::string_view bytes);

} // namespace accord::runtime
