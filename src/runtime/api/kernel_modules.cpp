// <accord/module.h>.

#include "image/mapped_file.h"
#include "runtime/api/handles.h"
#include "runtime/gpu/gpu_device.h"
#include "runtime/machine.h"
#include "runtime/modules/signature.h"

#include <accord/module.h>

#include <cerrno>
#include <cstring>
#include <map>

using namespace accord;
using namespace accord::runtime;

namespace {

class LoadedModule {
public:
  LoadedModule(std::string_view bytes, std::string name) : origin(std::move(name)) {
    ModuleContents contents = readModule(bytes, origin);
    Device &current = machine::currentDevice();
    if (current.properties.type !=
        (contents.kind == image::CodeKind::Spirv ? DeviceType::OpenCL : DeviceType::Nvidia))
      fail(Id::ModuleForOtherDevice, origin, spellKind(contents.kind), current.label);
    device = &static_cast<GpuDevice &>(current);
    kernels = std::move(contents.kernels);
    use([&](Context &context) {
      events::trace({.kind = Event::Load, .name = origin.c_str(), .device = device->label.c_str()},
                    [&] { handle = context.queues.driver.loadModule(contents.code); });
      lifetime = context.lifetime;
    });
  }
  LoadedModule(const LoadedModule &) = delete;
  LoadedModule &operator=(const LoadedModule &) = delete;
  // A device that has been shut down, or has crashed, has let go of it already.
  ~LoadedModule() {
    if (lifetime.expired())
      return;
    attempt([&] { device->wait(allQueues, syncQueue); });
    attempt([&] {
      use([&](Context &context) {
        // After a crash they are still suspects.
        context.queues.forEach(Queues::maskOf(allQueues), [&](Queue &queue) {
          std::erase_if(queue.launched, [&](auto &each) {
            const auto own = loaded.find(each.kernel->name);
            return own != loaded.end() && &own->second.description == each.kernel;
          });
        });
        context.queues.driver.unloadModule(handle);
      });
    });
  }

  struct Kernel {
    image::Kernel description;
    Function function;
  };

  const Kernel &load(const EntryPoint &entry) {
    checkLife();
    Kernel *kernel = nullptr;
    use([&](Context &context) {
      kernel = &loaded[entry.name];
      if (kernel->function.handle != nullptr)
        return;
      kernel->description.name = entry.name;
      kernel->description.file = origin;
      kernel->function = context.queues.driver.findKernel(handle, entry.name);
    });
    return *kernel;
  }

  void checkLife() const {
    if (lifetime.expired())
      fail(Id::LostInShutdown, device->label);
  }

  const std::string origin;
  GpuDevice *device = nullptr;
  std::vector<EntryPoint> kernels;

private:
  void use(const auto &work) {
    try {
      device->use([&](Context &context, Lock &) { work(context); });
    } catch (const ModuleRejected &rejected) {
      fail(Id::ModuleDoesNotCompile, origin, device->properties.name, rejected.reason);
    }
  }

  void *handle = nullptr;
  std::weak_ptr<void> lifetime;
  std::map<std::string, Kernel> loaded;
};

void requireGiven(const void *pointer, const std::string &what) {
  if (pointer == nullptr)
    fail(Id::BadArgument, "the " + what + " is null");
}

/// A launch is a compute construct, whose pointers are found as those of any C++ kernel are.
void inRegion(QueueNumber queue, std::span<abi::Root> roots, const auto &work) {
  abi::Directive directive = plainDirective(abi::Construct::Compute);
  directive.async = queue;
  Region &region = enter(directive);
  try {
    kernelCall() = KernelCall::Open;
    region.bind(roots, false);
    kernelCall() = KernelCall::None;
    work();
  } catch (...) {
    kernelCall() = KernelCall::None;
    leave(region);
    throw;
  }
  leave(region);
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
struct accord_module {
  std::shared_ptr<LoadedModule> shared;
};

struct accord_kernel {
  std::shared_ptr<LoadedModule> module;
  const LoadedModule::Kernel &loaded;
  std::vector<Parameter> parameters;
};
// NOLINTEND(readability-identifier-naming)

int accord_module_load(accord_module **module, const void *code, size_t bytes) noexcept {
  return attempt([&] {
    const std::string_view text(static_cast<const char *>(code), code != nullptr ? bytes : 0);
    *module = std::make_unique<accord_module>(
                  std::make_shared<LoadedModule>(text, explain::phrase(Id::ModuleInMemory)))
                  .release();
  });
}

int accord_module_load_file(accord_module **module, const char *path) noexcept {
  return attempt([&] {
    requireGiven(path, "path");
    const image::MappedFile file(path);
    if (!file.bytes)
      fail(Id::CannotReadFile, path, std::strerror(errno));
    *module = std::make_unique<accord_module>(std::make_shared<LoadedModule>(*file.bytes, path))
                  .release();
  });
}

void accord_module_release(accord_module *module) noexcept { delete module; }

int accord_module_find(accord_kernel **kernel, accord_module *module, const char *name,
                       const char *signature) noexcept {
  return attempt([&] {
    requireGiven(module, "module");
    requireGiven(name, "name");
    requireGiven(signature, "signature");
    LoadedModule &owner = *module->shared;
    const EntryPoint &entry = findKernel(owner.kernels, name, owner.origin);
    *kernel = std::make_unique<accord_kernel>(module->shared, owner.load(entry),
                                              matchSignature(entry, signature))
                  .release();
  });
}

void accord_kernel_release(accord_kernel *kernel) noexcept { delete kernel; }

int accord_kernel_launch(accord_kernel *kernel, const accord_grid *grid,
                         const void *const *arguments) noexcept {
  return attempt([&] {
    requireGiven(kernel, "kernel");
    requireGiven(grid, "grid");
    const auto &[description, function] = kernel->loaded;
    GpuDevice &device = *kernel->module->device;
    kernel->module->checkLife();
    if (const Device &current = machine::currentDevice(); &current != &device)
      fail(Id::ModuleOnOtherDevice, description.name, device.label, current.label);
    const Dispatch dispatch = checkGrid(std::bit_cast<abi::Grid>(*grid), {}, function.limits.chosen,
                                        description.name, device.properties.name);
    if (volume(dispatch.grid) == 0)
      return;

    constexpr uint64_t anyUse = abi::Root::Read | abi::Root::Written;
    std::vector<abi::Root> roots;
    std::vector<Argument> values;
    roots.reserve(kernel->parameters.size());
    for (const auto [kind, bytes] : kernel->parameters) {
      if (kind == Parameter::Shared) {
        values.push_back({nullptr, std::max(dispatch.sharedBytes, 1U)});
        continue;
      }
      requireGiven(arguments != nullptr ? *arguments : nullptr, "address of an argument");
      Argument &value = values.emplace_back(*arguments++, bytes, kind == Parameter::Pointer);
      if (value.isPointer)
        value.place =
            &roots.emplace_back("an argument", anyUse, *static_cast<void *const *>(value.place))
                 .device;
    }

    const QueueNumber number = currentQueueOf(device);
    inRegion(number, roots, [&] {
      device.use([&](Context &context, Lock &) {
        Queue &queue = context.queues[number];
        context.data.forgetAll(queue);
        context.queues.submit(
            queue,
            {.name = description.name.c_str(), .grid = dispatch.grid, .block = dispatch.block},
            [&] {
              context.queues.noteLaunch(queue, description);
              context.queues.driver.launchWith(queue.stream, function.handle, dispatch, values);
            });
      });
    });
  });
}
