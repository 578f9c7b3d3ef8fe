// Formats what kernels print, on the host and with the C library's printf.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace accord::runtime {

struct Printed {
  bool isError;
  std::string text;
};

/// Reads abi::Records up to the first that is empty or not whole. A kernel that went astray may
/// have written anything here.
std::vector<Printed> formatRecords(std::string_view records);

} // namespace accord::runtime
