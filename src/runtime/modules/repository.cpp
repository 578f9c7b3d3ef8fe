#include "runtime/modules/repository.h"

#include "image/checksum.h"
#include "image/elf.h"
#include "runtime/error.h"
#include "runtime/modules/files.h"
#include "runtime/modules/selection.h"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <iomanip>
#include <sstream>

namespace accord::runtime {
namespace {

namespace fs = std::filesystem;
using image::CodeKind;

/// Lines of `key "value"`.
class Label {
public:
  Label() = default;
  explicit Label(const fs::path &module) {
    std::istringstream lines(readFile(pathFor(module)).value_or(""));
    for (std::string key, value; lines >> key >> std::quoted(value);)
      fields[key] = value;
  }

  static fs::path pathFor(const fs::path &module) { return module.string() + ".label"; }

  std::string &operator[](const std::string &key) { return fields[key]; }

  uint32_t number(const std::string &key) {
    const std::string &text = fields[key];
    uint32_t value = 0;
    std::from_chars(text.data(), text.data() + text.size(), value);
    return value;
  }

  [[nodiscard]] std::string text() const {
    std::ostringstream lines;
    for (const auto &[key, value] : fields)
      lines << key << " " << std::quoted(value) << "\n";
    return lines.str();
  }

private:
  std::map<std::string, std::string> fields;
};

std::optional<CodeKind> kindOf(const fs::path &module) {
  for (const CodeKind kind : {CodeKind::Ptx, CodeKind::Cubin, CodeKind::Spirv})
    if (module.extension() == std::string(".") + extensionOf(kind))
      return kind;
  return std::nullopt;
}

std::string sourceOf(const image::Kernel &kernel) { return fs::path(kernel.file).filename(); }

void writeOrFail(const fs::path &path, std::string_view bytes) {
  if (!replaceFile(path, bytes))
    fail(Id::CannotWriteFile, path.string(), std::strerror(errno));
}

// Drivers take machine code without its size, and may trust SPIR-V, so neither can be left to them.
bool isWhole(CodeKind kind, std::string_view bytes) {
  if (kind == CodeKind::Cubin)
    return image::readSections(bytes).has_value();
  if (kind == CodeKind::Spirv)
    return bytes.starts_with("\x03\x02\x23\x07") && bytes.size() % 4 == 0;
  return !bytes.empty();
}

std::optional<image::Code> readModule(const fs::path &path, Label &label) {
  const std::optional<CodeKind> kind = kindOf(path);
  std::optional<std::string> bytes = readFile(path);
  if (!kind || !bytes || spellHash(image::checksum(*bytes)) != label["checksum"])
    return std::nullopt;
  return image::Code{*kind, label.number("architecture"), label.number("version"),
                     label.number("needs"), std::move(*bytes)};
}

} // namespace

Repository::Repository(std::span<const fs::path> folders) {
  for (const fs::path &folder : folders) {
    std::error_code error;
    std::vector<fs::path> modules;
    for (fs::directory_iterator at(folder, error), end; at != end; at.increment(error))
      if (kindOf(at->path()))
        modules.push_back(fs::absolute(at->path()));
    if (error)
      warn(Id::ModuleFolderUnreadable, folder.string(), error.message());
    std::ranges::sort(modules);
    for (const fs::path &module : modules) {
      const std::string name = module.filename();
      byKernelName.emplace(name.substr(0, name.find('.')), module);
    }
  }
}

std::vector<StoredModule> Repository::find(const image::Kernel &kernel) const {
  std::vector<StoredModule> found;
  std::vector<fs::path> stale;
  const auto [first, last] = byKernelName.equal_range(kernel.name);
  for (auto entry = first; entry != last; ++entry) {
    const fs::path &path = entry->second;
    Label label(path);
    if (label["identity"].empty()) {
      warn(Id::ModuleUnlabelled, path.string());
    } else if (label["identity"] != spellHash(kernel.identity) ||
               label["signature"] != kernel.signature) {
      // A kernel of another source file may share the name.
      if (label["source"] == sourceOf(kernel))
        stale.push_back(path);
    } else if (std::optional<image::Code> code = readModule(path, label)) {
      found.push_back({path, std::move(*code)});
    } else {
      warn(Id::ModuleDamaged, path.string());
    }
  }
  // A folder may serve several builds of a program; an old module matters only if it is alone.
  if (found.empty())
    for (const fs::path &path : stale)
      warn(Id::ModuleStale, path.string());
  return found;
}

fs::path storeModule(const fs::path &folder, const image::Kernel &kernel, const image::Code &code) {
  const std::string target =
      code.kind == CodeKind::Spirv ? "opencl" : "sm_" + std::to_string(code.architecture);
  fs::path path = folder / (kernel.name + "." + spellHash(kernel.identity) + "." + target + "." +
                            extensionOf(code.kind));
  Label label;
  label["identity"] = spellHash(kernel.identity);
  label["signature"] = kernel.signature;
  label["source"] = sourceOf(kernel);
  label["architecture"] = std::to_string(code.architecture);
  label["version"] = std::to_string(code.version);
  label["needs"] = std::to_string(code.needs);
  label["checksum"] = spellHash(image::checksum(code.bytes));

  std::error_code error;
  if (fs::create_directories(folder, error); error)
    fail(Id::CannotWriteFile, folder.string(), error.message());
  writeOrFail(Label::pathFor(path), label.text());
  writeOrFail(path, code.bytes);
  return path;
}

void sealModule(const fs::path &path) {
  const std::optional<std::string> bytes = readFile(path);
  if (!bytes)
    fail(Id::CannotReadFile, path.string(), std::strerror(errno));
  const std::optional<CodeKind> kind = kindOf(path);
  Label label(path);
  if (!kind || label["identity"].empty() || !isWhole(*kind, *bytes))
    fail(Id::NotAModule, path.string());
  label["checksum"] = spellHash(image::checksum(*bytes));
  writeOrFail(Label::pathFor(path), label.text());
}

std::string spellHash(uint64_t hash) {
  std::ostringstream text;
  text << std::hex << std::setw(16) << std::setfill('0') << hash;
  return text.str();
}

} // namespace accord::runtime
