// Linked with libaccord-managed.so, and run once for each device that ACC_DEVICE_TYPE can name. It
// is not a GoogleTest program because the framework's own allocations would start the device.

#include "runtime/modules/files.h"
#include "support/compiled.h"

#include <cstdlib>

using namespace accord;
using namespace accord::test;

namespace {

void require(bool condition, const char *what) {
  if (condition)
    return;
  std::fprintf(stderr, "not true: %s\n", what);
  std::exit(EXIT_FAILURE);
}

} // namespace

int main() {
  image::Kernel description = Kernel::describe("increment");
  description.codes.push_back(
      {image::CodeKind::Spirv, 0, 12, 0, *runtime::readFile(TEST_BUILD_DIR "/increment.spv")});
  stand_in::machine().kernels["increment"] = {sizeof(Arguments),
                                              [](const stand_in::Grid &, const void *it) {
                                                increment(*static_cast<const Arguments *>(it));
                                              }};
  Kernel kernel(description);

  std::vector<int> fromNew(1000, 1);
  auto *fromMalloc = static_cast<int *>(std::calloc(10, sizeof(int)));
  fromMalloc[9] = 5;
  // NOLINTNEXTLINE(bugprone-suspicious-realloc-usage)
  fromMalloc = static_cast<int *>(std::realloc(fromMalloc, 1000 * sizeof(int)));
  for (int *array : {fromNew.data(), fromMalloc}) {
    require(acc_deviceptr(array) == array, "the heap is on the device");
    Region region({Construct::Compute, {section(Action::CopyIn, "array", array, 0, 10)}});
    region.bind({unbounded("array", readWrite, array)});
    region.launch(kernel, 1000);
  }
  require(fromNew[999] == 2 && fromMalloc[0] == 1 && fromMalloc[9] == 6,
          "the host sees the results");
  std::free(fromMalloc);

  char *fromLibrary = strdup("text");
  require(acc_is_present(fromLibrary, 1) == 0, "the C library keeps its own heap");
  std::free(fromLibrary);
}
