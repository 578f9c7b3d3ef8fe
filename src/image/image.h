// The fat binary: the kernels of one source file, each with its code for every kind of GPU.

#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace accord::image {

/// The ELF section that holds the images of an object or a program, one after another.
inline constexpr const char *sectionName = ".accord.image";
inline constexpr unsigned alignment = 16;

/// A PTX or cubin module that mentions this symbol begins by waiting for the kernel before it.
inline constexpr const char *waitsForItsTurn = "accord_waits_for_its_turn";

enum class CodeKind : uint8_t { Ptx, Cubin, Spirv };

/// A module that holds one kernel, so that a program compiles and loads only what it runs.
struct Code {
  /// What a SPIR-V module needs of its device.
  enum : uint8_t { Doubles = 1, Atomics64 = 2 };
  CodeKind kind = CodeKind::Ptx;
  /// 90 for sm_90; zero for SPIR-V.
  uint32_t architecture = 0;
  /// 78 for PTX 7.8; 12 for SPIR-V 1.2.
  uint32_t version = 0;
  uint32_t needs = 0;
  std::string bytes;
};

struct Kernel {
  /// abi::Header says what the first four mean for a launch.
  enum : uint32_t {
    Serial = 1,
    Strided = 2,
    Teams = 4,
    Reduces = 8,
    /// It may write Records, or stop the program.
    Prints = 16,
    Allocates = 32,
    /// Its iterations differ in cost.
    Uneven = 64,
    HasCpuCode = 128,
    /// It may call itself, so the driver cannot work out how much stack it needs.
    Recursive = 256,
    /// Some access walks through memory along axis 1, so narrow blocks suit it.
    Transposes = 512,
    /// For Teams: memory is read best with one thread in each team, or failing that with a few.
    PrefersThreads = 1024,
    /// Another way to run an earlier kernel on an NVIDIA GPU. If it PrefersThreads, it is that
    /// kernel without its Teams; otherwise it has a fixed `shape`.
    Variant = 2048,
    /// Its CPU code has counters of its own, which each call adds to the shared ones.
    Tallies = 4096,
    /// Its CPU code takes as long over a few neighbouring iterations as over some dozens.
    InLanes = 8192,
    /// Its PTX takes one more word after the arguments. Unless that is zero, the iterations start
    /// from the last, which changes no result.
    Reversible = 1U << 15,
    /// The program chooses its blocks and threads: see abi::Grid.
    Grid = 1U << 16,
    /// It has inline PTX that no test of the device guards.
    NvidiaOnly = 1U << 17,
    /// A Grid kernel, for GPUs only, that repeats the loops of an abi::Step.
    Steps = 1U << 18,
    /// `-gpu=autocompare`: its CPU code can take the arguments of a GPU.
    Compared = 1U << 24,
  };
  /// The entry point in each Code: letters, digits and underscores.
  std::string name;
  std::string function;
  std::string file;
  uint32_t line = 0;
  /// A hash of what the kernel computes; the same whatever the targets and the folder of the build.
  uint64_t identity = 0;
  /// The types of its arguments, such as "ptr,ptr,f64".
  std::string signature;
  uint32_t flags = 0;
  uint32_t argumentBytes = 0;
  /// The axes from the outermost loop to the innermost, then the unused ones.
  std::array<uint8_t, 3> nesting = {0, 1, 2};
  /// The index of the next Variant; zero if none. The last one that suits a launch is the best.
  uint32_t variant = 0;
  /// Such a Variant is launched once, with these threads in a block and `iterations` for each
  /// thread along axes 0 and 1. Each axis has at least a block's worth of iterations, and under
  /// 2^31. The grid covers them all, but a Strided one may have fewer blocks along the last axis on
  /// which a block is more than one iteration wide.
  struct {
    std::array<uint32_t, 2> threads{};
    std::array<uint32_t, 2> iterations{};
    /// Fewer blocks than this do not pay, on a GPU of 128 multiprocessors.
    uint32_t leastBlocks = 0;
    /// The grid covers this many iterations more along axis 0, which aligns its accesses.
    uint32_t skew = 0;
  } shape;
  std::vector<Code> codes;
  /// Why there is no SPIR-V, when that target was asked for and could not take the kernel.
  std::string whyNoSpirv;

  [[nodiscard]] bool hasShape() const { return (flags & (Variant | PrefersThreads)) == Variant; }
};

struct Image {
  enum : uint8_t {
    /// `-gpu=managed`: the program's heap is shared with the device.
    Managed = 1,
    /// `-acc=host`: the default device is `host`, not `multicore`.
    OneThread = 2,
  };
  uint32_t flags = 0;
  std::vector<Kernel> kernels;
};

/// The size of the result is a multiple of `alignment`.
std::string write(const Image &image);

} // namespace accord::image
