// Folders of modules that replace those inside a program. A module is a file of PTX, machine code
// or SPIR-V named KERNEL.IDENTITY.TARGET.EXTENSION. Beside it, with ".label" added to that name, a
// few lines of text say which kernel it stands for and what its checksum is.

#pragma once

#include "image/image.h"

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace accord::runtime {

struct StoredModule {
  std::filesystem::path path;
  image::Code code;
};

class Repository {
public:
  /// Lists the folders, and reads nothing yet.
  explicit Repository(std::span<const std::filesystem::path> folders);

  /// The sound modules for a kernel, in the order of the folders. Warns of those that it refuses.
  [[nodiscard]] std::vector<StoredModule> find(const image::Kernel &kernel) const;

private:
  std::multimap<std::string, std::filesystem::path> byKernelName;
};

/// Writes a module and its label into `folder`, and returns the module's path.
std::filesystem::path storeModule(const std::filesystem::path &folder, const image::Kernel &kernel,
                                  const image::Code &code);

/// Makes a module's label agree with its bytes, after the user has changed them on purpose.
void sealModule(const std::filesystem::path &path);

/// Sixteen hexadecimal digits.
std::string spellHash(uint64_t hash);

} // namespace accord::runtime
