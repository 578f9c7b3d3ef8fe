#pragma once

#include <cstdint>
#include <string_view>

namespace accord::image {

/// Notices damage; it is no defence against a forger. It is part of the image format.
uint64_t checksum(std::string_view bytes);

} // namespace accord::image
