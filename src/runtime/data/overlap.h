// The checks at launch that decide whether a region's fast version is safe.

#pragma once

#include "image/abi.h"
#include "runtime/range.h"

#include <span>

namespace accord::runtime {

inline bool has(const abi::Root &root, uint64_t anyOf) { return (root.flags & anyOf) != 0; }

/// The bounds of a Bounded root.
Range boundsOf(const abi::Root &root);
/// False for a root that is null, only compared, or bounded by nothing.
bool touchesMemory(const abi::Root &root);

/// Whether no Written root meets another; `extents` has the bytes that each may touch.
bool areApart(std::span<const abi::Root> roots, std::span<const Range> extents);

/// As accord_independent.
bool areIndependent(std::span<const abi::Stride> strides, int64_t distance, int64_t bytes);

} // namespace accord::runtime
