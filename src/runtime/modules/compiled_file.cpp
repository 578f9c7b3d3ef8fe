#include "runtime/modules/compiled_file.h"

#include "runtime/error.h"
#include "runtime/immortal.h"

#include <dlfcn.h>

#include <atomic>
#include <deque>
#include <mutex>

namespace accord::runtime {
namespace {

std::string fileThatHolds(const void *address) {
  Dl_info library;
  return dladdr(address, &library) != 0 ? library.dli_fname : spellSite({});
}

image::Reader openImage(const abi::Module &module) {
  checkAbiVersion(module.version);
  auto opened = image::Reader::open({module.image, module.imageBytes});
  if (const auto *defect = std::get_if<image::Defect>(&opened))
    failOnDefect(*defect, fileThatHolds(module.image));
  return std::get<image::Reader>(std::move(opened));
}

} // namespace

const CompiledFile &CompiledFile::of(abi::Module &module) {
  const std::atomic_ref state(module.state);
  if (state.load(std::memory_order_acquire) == nullptr) [[unlikely]] {
    static constinit std::mutex mutex;
    static Immortal<std::deque<CompiledFile>> files;
    image::Reader reader = openImage(module);
    const std::scoped_lock lock(mutex);
    if (state.load() == nullptr) {
      files->push_back({files->size(), std::move(reader)});
      state = &files->back();
    }
  }
  return *static_cast<const CompiledFile *>(state.load(std::memory_order_acquire));
}

const image::Kernel &CompiledFile::kernel(uint64_t index) const {
  if (index >= reader.index().kernels.size())
    failOnDefect(image::Defect::Altered, spellSite({}));
  return reader.index().kernels[index];
}

void checkAbiVersion(uint64_t version) {
  if (version != abi::abiVersion)
    fail(Id::OtherAbiVersion, version, abi::abiVersion);
}

void failOnDefect(image::Defect defect, std::string_view file) {
  if (defect == image::Defect::OtherVersion)
    fail(Id::OtherImageVersion, file, image::formatVersion);
  fail(Id::DamagedImage, file,
       defect == image::Defect::Truncated ? "it is cut short" : "its bytes have changed");
}

} // namespace accord::runtime
