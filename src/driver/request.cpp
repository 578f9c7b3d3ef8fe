#include "driver/request.h"

#include "driver/process.h"
#include "driver/spelling.h"
#include "explain/gpus.h"

#include <charconv>
#include <filesystem>
#include <map>

namespace accord::driver {
namespace {

using explain::Id;
using Words = std::initializer_list<std::string_view>;

bool isOneOf(std::string_view word, Words words) {
  return std::ranges::find(words, word) != words.end();
}

bool consume(std::string_view &text, std::string_view prefix) {
  if (!text.starts_with(prefix))
    return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::optional<unsigned> toNumber(std::string_view text) {
  unsigned number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

/// Clang's flags whose value is the next argument, which must not be taken for a flag or a file.
bool takesSeparateValue(std::string_view flag) {
  return flag.starts_with("-Xarch_") || isOneOf(flag, {"-o",
                                                       "-x",
                                                       "-I",
                                                       "-L",
                                                       "-l",
                                                       "-D",
                                                       "-U",
                                                       "-B",
                                                       "-T",
                                                       "-u",
                                                       "-e",
                                                       "-z",
                                                       "-MF",
                                                       "-MT",
                                                       "-MQ",
                                                       "-MJ",
                                                       "-include",
                                                       "-include-pch",
                                                       "-imacros",
                                                       "-isystem",
                                                       "-iquote",
                                                       "-idirafter",
                                                       "-iprefix",
                                                       "-isysroot",
                                                       "-iwithprefix",
                                                       "-iwithprefixbefore",
                                                       "-Xlinker",
                                                       "-Xassembler",
                                                       "-Xpreprocessor",
                                                       "-Xclang",
                                                       "-Xanalyzer",
                                                       "-mllvm",
                                                       "-target",
                                                       "-rpath",
                                                       "-resource-dir",
                                                       "-dumpdir",
                                                       "--param",
                                                       "--sysroot",
                                                       "--output",
                                                       "--config",
                                                       "--serialize-diagnostics"});
}

class Reader {
public:
  explicit Reader(std::span<const std::string> arguments) : rest(arguments) {}

  Request read() {
    while (!rest.empty()) {
      flag = take();
      if (!readAcceleratorFlag() && !readNvcFlag() && !readGccFlag() && !readSanitizerFlag())
        readClangFlag();
    }
    request.links = hasLinkerInput && !stopsEarly;
    // The GPU goes with -acc=multicore, unless another flag asks for it too.
    request.options.ptx = request.options.spirv = wantsGpu || !wantsCpu;
    request.options.oneThread = wantsHost && !wantsMulticore;
    request.options.optimizeDevice = level != "0";
    request.options.fastMath |= level == "fast";
    return std::move(request);
  }

private:
  std::string take() {
    if (rest.empty())
      fail(Id::FlagNeedsValue, flag, "a value after it");
    std::string next = rest.front();
    rest = rest.subspan(1);
    return next;
  }

  void pass(std::string_view argument) { request.clangArguments.emplace_back(argument); }

  /// The flag is `name`, or `name=` and a list that `readItem` gets piece by piece.
  bool readList(std::string_view name, void (Reader::*readItem)(std::string_view)) {
    const std::string written = flag;
    std::string_view list = written;
    if (!consume(list, name) || !(list.empty() || consume(list, "=")))
      return false;
    for (const std::string &item : split(list, ',')) {
      flag = std::string(name) + "=" + item;
      (this->*readItem)(item);
    }
    return true;
  }

  bool readAcceleratorFlag() {
    std::string_view value = flag;
    if (isOneOf(flag, {"-noacc", "-fno-openacc"})) {
      request.directives = false;
    } else if (flag == "-fopenacc" || readList("-acc", &Reader::readAccItem) ||
               readList("-ta", &Reader::readTaItem) ||
               (flag != "-target" && readList("-target", &Reader::readAccItem))) {
      request.directives = true;
    } else if (isOneOf(flag, {"-static-libaccord", "-static-nvidia"})) {
      request.staticRuntime = true;
    } else if (consume(value, "--cuda-path=")) {
      request.cudaPath = value;
    } else if (isOneOf(flag, {"-gpu", "-gpu="})) {
      fail(Id::FlagNeedsValue, flag, "a list, as in -gpu=cc90,fastmath");
    } else {
      return readList("-gpu", &Reader::readGpuItem);
    }
    return true;
  }

  void chooseCpu(std::string_view device) {
    wantsCpu = true;
    (device == "host" ? wantsHost : wantsMulticore) = true;
  }

  void readAccItem(std::string_view item) {
    if (item == "gpu")
      wantsGpu = true;
    else if (isOneOf(item, {"multicore", "host"}))
      chooseCpu(item);
    else if (isOneOf(item, {"noautopar", "wait", "nowait", "routinepar", "legacy"}))
      say(Id::IgnoredFlag, flag);
    else if (item == "sync")
      fail(Id::UnsupportedFlag, flag);
    else if (!isOneOf(item, {"autopar", "routineseq", "strict", "verystrict"}))
      refuseItem(item);
  }

  /// It may belong in the other of the two lists.
  [[noreturn]] void refuseItem(std::string_view item) const {
    refuseFlag(flag, {flag, "-gpu=" + std::string(item), "-acc=" + std::string(item)});
  }

  /// The older spelling of both -acc and -gpu: `tesla:cc60,managed`, or `nvidia,cc35`.
  void readTaItem(std::string_view item) {
    if (consume(item, "tesla") || consume(item, "nvidia")) {
      wantsGpu = true;
      consume(item, ":");
    }
    if (isOneOf(item, {"multicore", "host"}))
      chooseCpu(item);
    else if (!item.empty())
      readGpuItem(item);
  }

  void readGpuItem(std::string_view item) {
    ir::Options &options = request.options;
    if (isOneOf(item, {"native", "ccnative"})) {
      request.nativeGpu = true;
    } else if (isOneOf(item, {"ccall", "ccall-major"})) {
      for (const explain::Gpu &gpu : explain::gpus)
        if (item == "ccall" || gpu.architecture % 10 == 0)
          options.architectures.push_back(gpu.architecture);
    } else if (consume(item, "cc") || consume(item, "sm_")) {
      readArchitecture(item);
    } else if (item == "fastmath") {
      options.fastMath = true;
    } else if (isOneOf(item, {"managed", "mem:managed", "nomanaged", "mem:separate"})) {
      options.managed = isOneOf(item, {"managed", "mem:managed"});
    } else if (isOneOf(item, {"lineinfo", "debug", "nolineinfo", "nodebug"})) {
      options.lineInfo = !item.starts_with("no");
    } else if (item == "autocompare") {
      options.compare = true;
    } else if (item == "nofma") {
      pass("-ffp-contract=off");
    } else if (consume(item, "maxregcount:")) {
      options.maxRegisters = toNumber(item).value_or(0);
      if (options.maxRegisters < 16 || options.maxRegisters > 255)
        fail(Id::FlagNeedsValue, flag, "a number from 16 to 255");
    } else {
      readOtherGpuItem(item);
    }
  }

  void readOtherGpuItem(std::string_view item) {
    const std::string_view name = item.substr(0, item.find(':'));
    if (name.starts_with("cuda") || item == "mem:separate:pinnedalloc" ||
        isOneOf(name, {"pinned", "keep", "keepptx", "keepgpu", "keepbin", "ptxinfo", "loadcache",
                       "unroll", "nounroll", "lto", "nolto", "llvm", "nollvm", "time", "safecache",
                       "O0", "O1", "O2", "O3"}))
      say(Id::IgnoredFlag, flag);
    else if (isOneOf(name, {"redundant", "unified", "mem", "deepcopy", "flushz", "zeroinit",
                            "stacklimit"}))
      fail(Id::UnsupportedFlag, flag);
    else if (!isOneOf(name, {"rdc", "nordc", "fma", "noflushz", "nounified", "implicitsections"}))
      refuseItem(item);
  }

  void readArchitecture(std::string_view digits) {
    const unsigned oldest = explain::gpus.front().architecture;
    const std::optional<unsigned> architecture = toNumber(digits);
    if (architecture && explain::findGpu(*architecture) != nullptr) {
      request.options.architectures.push_back(*architecture);
    } else if (architecture && *architecture < oldest) {
      say(Id::OldGpuFlag, flag, oldest);
    } else {
      std::string known;
      for (const explain::Gpu &gpu : explain::gpus)
        known += (known.empty() ? "cc" : ", cc") + std::to_string(gpu.architecture);
      fail(Id::UnknownGpuFlag, flag, known);
    }
  }

  bool readNvcFlag() {
    static const std::map<std::string_view, std::string_view> renamed = {
        {"-fast", "-O3"},
        {"-fastsse", "-O3"},
        {"-O4", "-O3"},
        {"-gopt", "-g"},
        {"-mp", "-fopenmp"},
        {"-mp=multicore", "-fopenmp"},
        {"-nomp", "-fno-openmp"},
        {"-Kieee", "-fno-fast-math"},
        {"-Mnofma", "-ffp-contract=off"},
        {"-Mfma", "-ffp-contract=on"},
        {"-Mdaz", "-mdaz-ftz"},
        {"-Mflushz", "-mdaz-ftz"},
        {"-Mframe", "-fno-omit-frame-pointer"},
        {"--restrict", "-Drestrict=__restrict"},
        {"-Kpic", "-fPIC"},
        {"-KPIC", "-fPIC"},
        {"-Mschar", "-fsigned-char"},
        {"-Muchar", "-funsigned-char"}};
    std::string_view value = flag;
    if (const auto found = renamed.find(flag); found != renamed.end()) {
      flag = found->second;
      readClangFlag();
    } else if (consume(value, "--c++") || consume(value, "-c++")) {
      if (!toNumber(value))
        return false;
      pass("-std=gnu++" + std::string(value));
    } else if (isOneOf(flag, {"-c89", "-c99", "-c11", "-c17", "-c18"})) {
      pass("-std=gnu" + flag.substr(2));
    } else if (flag == "-tp") {
      readProcessor(take());
    } else if (flag.starts_with("-mp=")) {
      fail(Id::UnsupportedFlag, flag);
    } else if (isOneOf(flag, {"-cuda", "-Mcuda"})) {
      readCudaLibrary("cudart");
    } else if (flag == "-Minfo") {
      request.options.remarks = true;
    } else {
      return readList("-tp", &Reader::readProcessor) || readList("-Minfo", &Reader::readInfoItem) ||
             readList("-cudalib", &Reader::readCudaLibrary) ||
             readList("-Mcudalib", &Reader::readCudaLibrary) || readNvcTuning();
    }
    return true;
  }

  /// After -M, Clang's own flags go on in capitals.
  bool readNvcTuning() {
    std::string_view name = std::string_view(flag).substr(0, flag.find('='));
    if (isOneOf(name, {"-Knoieee", "-traceback", "--gnu_extensions", "--display_error_number"})) {
      say(Id::IgnoredFlag, flag);
      return true;
    }
    if (!consume(name, "-M") || name.empty() || name.front() < 'a')
      return false;
    consume(name, "no");
    if (!isOneOf(name,
                 {"vect",      "unroll",      "inline",       "autoinline", "ipa",     "lre",
                  "pre",       "cache_align", "prefetch",     "safeptr",    "neginfo", "inform",
                  "fprelaxed", "fpapprox",    "large_arrays", "smartalloc", "smart",   "idiom",
                  "movnt",     "frame",       "dwarf2",       "dwarf3"}))
      refuseFlag(flag, {flag, flag.substr(0, flag.find('='))});
    say(Id::IgnoredFlag, flag);
    return true;
  }

  void readInfoItem(std::string_view item) {
    request.options.remarks |= isOneOf(item, {"accel", "acc", "all"});
    // nvc has many other items, which print nothing here.
    if (isSlip(item, "accel"))
      refuseFlag(flag, {"-Minfo=accel"});
  }

  void readProcessor(std::string_view name) {
    static const std::map<std::string_view, std::string_view> renamed = {
        {"host", "native"},
        {"px", "x86-64"},
        {"x64", "x86-64"},
        {"zen", "znver1"},
        {"zen2", "znver2"},
        {"zen3", "znver3"},
        {"zen4", "znver4"},
        {"zen5", "znver5"},
        {"skylake", "skylake-avx512"},
        {"icelake", "icelake-server"}};
    const auto found = renamed.find(name);
    pass("-march=" + std::string(found != renamed.end() ? found->second : name));
  }

  void readCudaLibrary(std::string_view name) {
    request.cudaLibraries.emplace_back(name);
    request.cudaFlag = flag;
  }

  bool readGccFlag() {
    std::string_view value = flag;
    if (consume(value, "-foffload=")) {
      const std::string_view target = value.substr(0, value.find('='));
      if (target == "disable")
        wantsCpu = true;
      else if (target.starts_with("amdgcn"))
        fail(Id::UnsupportedFlag, flag);
      else if (!isOneOf(value, {"default", "nvptx-none", "-lm", "nvptx-none=-lm"}))
        say(Id::IgnoredFlag, flag);
    } else if (flag.starts_with("-foffload-options=") || flag.starts_with("-fopenacc-dim=")) {
      if (!flag.ends_with("=-lm"))
        say(Id::IgnoredFlag, flag);
    } else if (flag.starts_with("-fopt-info") && flag.find("omp") != std::string::npos) {
      request.options.remarks = true;
    } else {
      return false;
    }
    return true;
  }

  /// Takes `openacc` out of a list of sanitizers, and leaves the others to Clang.
  bool readSanitizerFlag() {
    const std::string name = flag.substr(0, flag.find('='));
    if (name == flag || !isOneOf(name, {"-fsanitize", "-fno-sanitize", "-fsanitize-recover",
                                        "-fno-sanitize-recover"}))
      return false;
    for (const std::string &item : split(flag.substr(name.size() + 1), ',')) {
      if (item == "openacc" || (item == "all" && name != "-fsanitize"))
        (name.ends_with("recover") ? request.options.checkGoesOn : request.options.check) =
            !name.starts_with("-fno");
      if (item == "acc" || isSlip(item, "openacc"))
        refuseFlag(flag, {name + "=openacc"});
      if (item != "openacc")
        pass((name + "=").append(item));
    }
    return true;
  }

  /// Passes it on, and notes what it means for Accord.
  void readClangFlag() {
    if (flag == "--help") {
      request.wantsHelp = true;
      return;
    }
    refuseIfMisspelt(flag);
    pass(flag);
    if (takesSeparateValue(flag)) {
      pass(take());
      noteValue(flag, request.clangArguments.back());
    } else if (flag == "-" || !flag.starts_with("-")) {
      const std::string extension = std::filesystem::path(flag).extension();
      const bool isHeader = language == "none" ? isOneOf(extension, {".h", ".hh", ".hpp", ".hxx"})
                                               : language.ends_with("-header");
      hasLinkerInput |= !isHeader;
      request.inputs.push_back(flag);
    } else if (flag.starts_with("--output=")) {
      noteValue("-o", flag.substr(flag.find('=') + 1));
    } else {
      noteValue(flag.substr(0, 2), flag.substr(2));
      noteSwitch();
    }
  }

  void noteValue(std::string_view name, const std::string &value) {
    if (name == "-o" || name == "--output")
      request.output = value;
    else if (name == "-x")
      language = value;
    else if (name == "-l")
      request.libraries.push_back(value);
    else if (name == "-L")
      request.libraryFolders.push_back(value);
    else if (name == "-O")
      level = value;
    hasLinkerInput |= name == "-l" || name == "-Xlinker";
  }

  void noteSwitch() {
    stopsEarly |= isOneOf(flag, {"-c", "-S", "-E", "-M", "-MM", "-r", "-fsyntax-only", "--analyze",
                                 "--precompile", "--version"}) ||
                  flag.starts_with("-print-") || flag.starts_with("--print-") ||
                  isOneOf(flag, {"-dumpversion", "-dumpmachine"});
    hasLinkerInput |= flag.starts_with("-Wl,");
    request.wantsVersion |= flag == "--version";
    request.strict |= isOneOf(flag, {"-Werror", "-pedantic-errors"});
    if (isOneOf(flag, {"-g", "-g0", "-g1", "-g2", "-g3", "-gline-tables-only"}) ||
        flag.starts_with("-ggdb") || flag.starts_with("-gdwarf"))
      request.options.lineInfo = !flag.ends_with('0');
    request.dryRun |= flag == "-###";
    if (isOneOf(flag, {"-ffast-math", "-fno-fast-math"}))
      request.options.fastMath = flag == "-ffast-math";
    if (flag == "-fno-fast-math" && level == "fast")
      level = "3";
  }

  std::span<const std::string> rest;
  /// The one being read; for a list, with only the current item.
  std::string flag;
  std::string language = "none";
  /// What follows the last -O.
  std::string level;
  Request request;
  bool wantsGpu = false;
  bool wantsCpu = false;
  bool wantsHost = false;
  bool wantsMulticore = false;
  bool hasLinkerInput = false;
  bool stopsEarly = false;
};

} // namespace

Request readCommandLine(std::span<const std::string> arguments) { return Reader(arguments).read(); }

} // namespace accord::driver
