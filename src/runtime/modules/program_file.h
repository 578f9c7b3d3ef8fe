// The images in a program, library, object file or archive on disk.

#pragma once

#include "image/mapped_file.h"
#include "image/reader.h"

#include <vector>

namespace accord::runtime {

class ProgramFile {
public:
  /// Fails if the file cannot be read, or it or an image in it is damaged.
  explicit ProgramFile(const std::filesystem::path &path);

  std::vector<image::Reader> images;

private:
  image::MappedFile file;
};

struct Targets {
  bool nvidia = true;
  bool opencl = true;
  bool threads = true;
};

/// The devices that the running program was built for, so that the default device is one of them.
/// All are, if its kernels are in libraries.
Targets targetsOfThisProgram();

} // namespace accord::runtime
