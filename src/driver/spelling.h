// Tells a user who has misspelt one of Accord's flags which one was meant.

#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace accord::driver {

/// Ends the program. The message offers the manual's flag that is nearest to one of `readings`.
[[noreturn]] void refuseFlag(const std::string &flag, std::initializer_list<std::string> readings);

/// For a flag that is about to go to Clang, which knows none of Accord's and so cannot offer them.
/// Ends the program if it is a slip of the fingers away from one.
void refuseIfMisspelt(const std::string &flag);

/// Whether `typed` is not `meant`, but one slip away from it.
bool isSlip(std::string_view typed, std::string_view meant);

} // namespace accord::driver
