// Numbers that SPIR-V and LLVM's back end for it have fixed.

#pragma once

namespace accord::targets::spirv {

/// OpenCL's address spaces. A Generic pointer may point into any of the others.
enum AddressSpace : unsigned { Private = 0, Global = 1, Local = 3, Generic = 4 };

enum Scope : int { DeviceScope = 1, WorkgroupScope = 2 };

enum MemorySemantics : int {
  Relaxed = 0,
  Acquire = 0x2,
  Release = 0x4,
  AcquireRelease = 0x8,
  SequentiallyConsistent = 0x10,
  WorkgroupMemory = 0x100,
  CrossWorkgroupMemory = 0x200,
};

} // namespace accord::targets::spirv
