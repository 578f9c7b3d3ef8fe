// What compiled programs hand to the runtime. Programs outlive releases, so nothing here changes
// layout or meaning without a new `abiVersion`. Every field is eight bytes wide, which lets the
// compiler fill these records without a second description of them.
//
// A compute construct becomes:
//
//   region = accord_enter(&directive);       // waits, and the data clauses
//   accord_read(region, ...);                // fields that the region only reads
//   fast = accord_bind(region, roots, ...);  // every other way into memory
//   accord_launch(region, &launch);          // any number of times
//   accord_leave(&region);
//
// The runtime keeps no pointer to a record after a call returns, except to text, to a Module, and
// to results that are still to be collected.

#pragma once

#include <cstdint>

namespace accord::abi {

inline constexpr uint64_t abiVersion = 1;

//===--- Directives ---------------------------------------------------------------------------===//

enum class Construct : uint64_t {
  // For accord_enter.
  Compute,
  Data,
  HostData,
  // For accord_execute.
  EnterData,
  ExitData,
  Update,
  Wait,
  Init,
  Shutdown,
  Set,
  /// A `declare` outside any function: its data is on every device from that device's first use.
  /// It runs before `main` and must not start a device.
  Declare,
};

enum class Action : uint64_t {
  Copy,
  CopyIn,
  CopyOut,
  Create,
  NoCreate,
  Present,
  Delete,
  Attach,
  Detach,
  DeviceResident,
  Link,
  UpdateHost,
  UpdateDevice,
};

/// One `[lower:length]` of a data clause.
struct Dimension {
  int64_t lower;
  int64_t length;
  /// Bytes from one element to the next.
  int64_t stride;
  /// Not zero if each element is a pointer that the next dimension is reached through.
  uint64_t holdsPointers;
};

/// One variable of a data clause.
struct Data {
  enum : uint8_t { Zero = 1 };
  /// As the user wrote it.
  const char *name;
  Action action;
  uint64_t flags;
  /// The variable, or element 0 of the first dimension.
  void *base;
  /// Where `base` was read from, if from a pointer: attached when it is present itself. For Attach
  /// and Detach, the pointer that the clause names.
  void **pointer;
  /// The size when there are no dimensions.
  uint64_t bytes;
  const Dimension *dimensions;
  uint64_t rank;
};

inline constexpr int64_t asyncNoValue = -1;
inline constexpr int64_t asyncSync = -2;
/// Stands for a clause that was not written.
inline constexpr int64_t absent = INT64_MIN;

/// The values of acc_device_t.
enum class DeviceType : uint8_t { None, Default, Host, NotHost, Nvidia, OpenCL, Multicore, Other };

struct Directive {
  enum : uint8_t { Finalize = 1, IfPresent = 2, WaitForAll = 4 };
  /// The upper bits of `flags` are the line of the outermost loop around a construct, or zero.
  static constexpr unsigned loopLineShift = 32;
  uint64_t version;
  const char *file;
  uint64_t line;
  Construct construct;
  uint64_t flags;
  /// Zero after a false `if` or a true `self`: the clauses do nothing, and a compute construct
  /// runs on the calling thread in host memory.
  uint64_t enabled;
  int64_t async;
  const int64_t *waits;
  uint64_t waitCount;
  /// `device_num`, or the `devnum` of a wait.
  int64_t deviceNumber;
  /// For init, shutdown and set: a bit for each DeviceType named; zero if none was.
  uint64_t deviceTypes;
  int64_t defaultAsync;
  const Data *data;
  uint64_t dataCount;
};

//===--- Memory that a region reaches ---------------------------------------------------------===//

/// A pointer that enters a compute region from the host: a variable's address, a pointer's value,
/// or a pointer read from an object. Whatever the region touches, it reaches from a root.
///
/// The runtime looks for the root's data among what is present: by the bytes that it touches, by
/// the pointer itself, or as the `base` of a clause (`a` after `copy(a[5:10])`). A root that is not
/// found, and is not device memory already, is copied in for the length of the region if its bytes
/// are known, together with any such root that it overlaps, and copied back if Written. Otherwise
/// it is an error, unless it is null or neither Read nor Written.
struct Root {
  enum : uint16_t {
    Read = 1,
    Written = 2,
    /// `first` and `last` hold. If `first >= last`, nothing is touched.
    Bounded = 4,
    /// The bounds may be wider than what is touched, even wider than the host's allocation.
    Loose = 8,
    /// A whole variable. If only a part of it is present, the region is taken to use that part.
    Variable = 16,
    /// `default(present)`.
    MustBePresent = 32,
    /// From a `deviceptr` clause.
    OnDevice = 64,
    /// Touched only to receive a reduction's result, so it may live in memory that both sides see.
    ResultOnly = 128,
    /// The fast version has all that it needs from accord_read, and does not use `device`.
    OnlyIfSlow = 256,
    /// The user promised (`restrict`) that no other root touches what this one does.
    Restricted = 512,
    /// Pointers are followed from here to memory that is no root; any present data may change.
    LeadsToWrites = 1024,
    /// The region chooses among this root and others, so it is no error if it cannot be provided.
    Unsure = 2048,
    /// Some of what is Written may be pointers.
    GetsPointers = 4096,
    /// Every byte within the bounds is Written, and none is Read, so a copy need not start as one.
    Overwritten = 8192,
  };
  const char *name;
  uint64_t flags;
  void *host;
  /// The bytes touched are [host + first, host + last).
  int64_t first;
  int64_t last;
  /// Set by accord_bind. For a root that is only compared, it moves with the data that it points
  /// into or just past, preferring data that another root uses; else it equals `host`.
  void *device;
};

/// Flags of accord_read.
enum ReadFlags : uint8_t {
  /// The value is a pointer. A device address inside present data comes back as its host address.
  ReadPointer = 1,
  /// The region might never have read it, so the address may be null or wild: give zero then.
  ReadSpeculative = 2,
};

/// One loop of a nest, as one array access sees it.
struct Stride {
  int64_t bytes;
  int64_t count;
};

//===--- Kernels ------------------------------------------------------------------------------===//

/// Output and failures of kernels. It is in device memory and starts as zeros, but for the fields
/// that the runtime sets; `capacity` bytes of Records follow it.
struct Services {
  /// Host-visible where the device has such memory; set to 1 with each record.
  uint32_t *alarm;
  uint64_t capacity;
  /// Bytes claimed. It passes `capacity` when records were dropped; those that fit are whole, and
  /// a zero `bytes` ends them. The runtime clears what it has printed.
  uint64_t used;
  /// 1 + the first exit status that a thread asked for, kept even if its record was dropped.
  uint64_t stopped;
  /// For malloc: `heapBytes` of memory whose first 4096 bytes start as zeros.
  char *heap;
  uint64_t heapBytes;
};

/// One printf. After it come `argumentCount` eight-byte values (integers widened, floats as
/// doubles), then the format and the text of each %s, all ending in zero, then padding to eight.
struct Record {
  uint64_t bytes;
  /// 1 for stdout, 2 for stderr.
  uint64_t stream;
  uint64_t argumentCount;
};

/// The start of a kernel's arguments; the runtime fills it. A GPU kernel has one parameter, passed
/// by value: this header and then the kernel's own arguments.
///
/// A kernel runs the iterations [first, end) of up to three loops, one for each axis. On a GPU a
/// block has at most `maxBlockThreads` threads and each of its sides is a power of two.
///  - By default, a thread runs iteration `first + block * blockSize + thread` of each axis if that
///    is below `end`. The runtime covers the space, in several launches if it must.
///  - A Strided kernel steps by the size of the grid, so any grid will do; it is launched once.
///  - A Teams kernel is also Strided. The threads along a block's x side are one team, which shares
///    an iteration; y counts the block's teams, which take neighbouring iterations of axis 0; z is
///    1. A team of over 32 threads, and any team on OpenCL, is alone in its block.
/// On CUDA, the block of a kernel that Reduces has at least 32 threads. A Serial kernel has one.
struct Header {
  uint64_t first[3];
  uint64_t end[3];
  /// Launch::threadBytes for each thread of the grid. On the CPU, for this call.
  char *threadMemory;
  /// Launch::teamBytes for each team of the grid. On the CPU, for this call.
  char *teamMemory;
  /// Launch::partialBytes for each block. On the CPU, for this call.
  char *partials;
  /// For a kernel that Reduces on a GPU: zero before it starts, and it leaves zero behind.
  uint32_t *ticket;
  /// Holds a copy of Launch::result. For a Grid kernel on the CPU, it is the Grid.
  char *result;
  /// For a kernel that Prints or Allocates on a GPU.
  Services *services;
  /// For a kernel that Reduces on a GPU: unless null, it is set to 1 when all else is written.
  uint32_t *finished;
};

inline constexpr unsigned maxBlockThreads = 256;
/// CUDA's limit on a kernel's parameters.
inline constexpr uint64_t mostArgumentBytes = 4096;

using CpuFunction = void (*)(const Header *header, const void *arguments);

struct CpuKernel {
  /// For any x86-64, for x86-64-v3 and for x86-64-v4. The first is null only if the program was
  /// built without the CPU target; a later one may be null, and then the one before it serves.
  CpuFunction run[3];
  /// For a kernel that Reduces: called once after `run`, with `partials` holding what each call of
  /// `run` left, side by side, and their number in `end[0]`.
  CpuFunction finish;
};

/// One compiled source file. It needs no registration.
struct Module {
  uint64_t version;
  const char *image;
  uint64_t imageBytes;
  /// In the order of the image's kernels.
  const CpuKernel *cpuKernels;
  /// The runtime's own; null at first.
  void *state;
};

inline constexpr int64_t mostGridThreads = 1024;
inline constexpr int64_t mostClusterBlocks = 8;

/// What the program asked for in one launch of a Grid kernel. On a GPU, such a kernel takes its
/// place from the hardware; on the CPU, one call runs the blocks [first, end) of the Header.
struct Grid {
  int64_t blocks[3];
  int64_t threads[3];
  /// All zero if the program did not say.
  int64_t cluster[3];
  int64_t sharedBytes;
};

/// What a Grid kernel's attributes allow.
struct Bounds {
  int64_t threads = mostGridThreads;
  /// All zero unless the kernel fixes them.
  int64_t cluster[3] = {};
  int64_t clusterBlocks = mostClusterBlocks;
};

struct Launch {
  Module *module;
  uint64_t kernel;
  /// A Header's worth of space, then the arguments; image::Kernel::argumentBytes counts both.
  void *arguments;
  /// Iterations along each axis; 1 for an axis that is not used. A kernel that Reduces runs even
  /// when one is zero.
  uint64_t count[3];
  /// For a Teams kernel, a guess at the iterations that a team shares; zero if there is none.
  uint64_t teamCount;
  /// A guess at the instructions in one iteration.
  uint64_t work;
  /// Each is a multiple of 16.
  uint64_t threadBytes;
  uint64_t teamBytes;
  uint64_t partialBytes;
  /// Values that the host needs next. If `resultBytes` is not zero, the runtime shows them to the
  /// kernel, waits for it, and copies them back.
  void *result;
  uint64_t resultBytes;
  /// The rest is there only for a Grid kernel, whose `count` is not used and whose `work` is that
  /// of one thread.
  const Grid *grid;
  const Bounds *bounds;
};

/// An array that a Step uses.
struct Field {
  enum : uint8_t {
    Written = 1,
    ReadAround = 2,
    /// The step writes every cell of the box before it reads any.
    Replaced = 4,
  };
  /// A root's device address, from which cells are counted.
  char *memory;
  /// Zero for a table, which is only read, anywhere. Tables come last.
  uint64_t cellBytes;
  uint64_t flags;
  // The runtime fills the rest.
  /// The cells that may be read, counted from the box's first.
  int64_t first;
  int64_t end;
  /// Where the box's first cell comes from and goes; null if its cells need not.
  const char *source;
  char *target;
};

/// One time step of a stencil: loops that each write the cell that they are at, and read cells near
/// it. It follows the Header of a Steps kernel's arguments, and its Fields follow it. Pairs are for
/// columns and rows; an array of one dimension is a single column.
///
/// A block has `tileWidth` threads along x, and its tile has `run` rows for each thread along y.
/// Its shared memory has a tile of the widest cells for each field that is no table. Tiles overlap
/// by `repeats` times `before + after`. The grid covers the box; for a single column, along x.
struct Step {
  static constexpr uint32_t mostFields = 8;
  static constexpr uint32_t turnBits = 4;
  /// The room that a kernel gives its library for the state of a tile.
  static constexpr uint32_t tileWords = 16;
  /// The field whose array this one has in the next step.
  static constexpr uint32_t turn(uint64_t turns, uint32_t field) {
    return (static_cast<uint32_t>(turns) >> (field * turnBits)) % (1U << turnBits);
  }
  /// The launches that the plain loops make.
  uint64_t launches;
  uint64_t fieldCount;
  /// The cells in a row; zero if the arrays differ in that.
  int64_t pitch;
  /// The box around all the cells that loops are at: its first cell, and its sides.
  int64_t origin;
  int64_t size[2];
  /// How far a change can spread in one step, from each side.
  int64_t before[2];
  int64_t after[2];
  uint64_t tileWidth;
  // The runtime fills the rest.
  uint64_t repeats;
  uint64_t run;
  uint64_t turns;
};

/// A function with regions, and a copy of it that may be entered and left while kernels run.
struct Twins {
  void *waiting;
  void *running;
};

struct Region;

extern "C" {

void accord_execute(const Directive *directive);
Region *accord_enter(const Directive *directive);
/// Enters neighbouring compute constructs as one. Returns null, having done nothing, unless they
/// all use one queue and their clauses would only find data present; with `hasResults`, that queue
/// must be the synchronous one. If accord_bind then returns 0, it too has done nothing: it does so
/// rather than copy a root.
Region *accord_join(const Directive *const *directives, uint64_t count, uint64_t hasResults);
/// Does nothing if `*region` is null.
void accord_leave(Region **region);
/// Ends a compute region, but may leave its kernels running where only accord_catch_up and the
/// other functions here could tell.
void accord_leave_running(Region **region);
void accord_catch_up() noexcept;
/// What to call for `function`, which is in another file: its version from `twins`, or else, after
/// catching up, itself. `twins` may be null.
void *accord_relay(void *function, const Twins *twins);

/// For host_data: the device address of `host`, which is found as a Root is.
void *accord_use_device(Region *region, void *host, const char *name);

/// Reads at most eight bytes as the region would see them: from the device's copy if `host` is
/// present or is device memory, else from the host. Unless a kernel may have changed them since
/// they were last seen, this neither waits nor copies.
uint64_t accord_read(Region *region, const void *host, uint64_t bytes, uint64_t flags);
/// Stores the low `bytes` of `value` where accord_read would find them, after the region's
/// launches.
void accord_write(Region *region, void *host, uint64_t bytes, uint64_t value);
/// For a pointer in an object that the region may have changed; both values are host addresses. On
/// the device it then leads to the device's copy of its data, and a copy back gives the host `to`.
void accord_repoint(Region *region, void *host, uint64_t from, uint64_t to);
/// After accord_bind, for a pointer that a kernel follows: complains if the device's copy of it is
/// the host's address of data that is on the device. That is an error if the kernel `isSure` to
/// follow this very pointer. Does nothing if `host` is null.
void accord_check_attached(Region *region, const void *host, const char *name, uint64_t isSure);

/// Sets each root's `device`. Returns 1 if the fast version may run: `wanted` is not zero, and no
/// Written root can touch a byte that another root does. A root without bounds may touch all of the
/// data that a clause named around it, on the CPU too, and anything if there is none.
uint64_t accord_bind(Region *region, Root *roots, uint64_t count, uint64_t wanted);

/// Returns 1 if two accesses of `bytes` that lie `distance` apart and move by the same `strides`
/// can meet only within one iteration of the loop that `strides[0]` describes.
uint64_t accord_independent(const Stride *strides, uint64_t count, int64_t distance, int64_t bytes);

/// Device memory that lasts as long as the region; a copy of `initial` unless that is null.
void *accord_temporary(Region *region, uint64_t bytes, const void *initial, const char *name);

/// The bytes from a device address to the end of the data that it is in; zero if that is not known.
uint64_t accord_extent(Region *region, const void *device);

void accord_launch(Region *region, const Launch *launch);
/// The same, but its results need not arrive until accord_collect, and their place must last.
void accord_launch_ahead(Region *region, const Launch *launch);
void accord_collect(Region *region);
/// Offers a Step. Returns 1 if the runtime will run it, and 0 if the caller must launch its loops.
uint64_t accord_step(Region *region, const Launch *launch);

/// Memory for a Grid kernel on the CPU, which lasts until this thread asks again.
void *accord_block_scratch(uint64_t bytes);

/// Ends the program from a kernel on the CPU. Any number of threads may call it at once.
[[noreturn]] void accord_stop(int status);
}

} // namespace accord::abi
