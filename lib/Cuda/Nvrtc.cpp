#include "kjit/Cuda/Nvrtc.h"

#include "kjit/Cuda/SharedLibrary.h"
#include "kjit/Cuda/Toolkit.h"
#include "kjit/Support/Gates.h"
#include "kjit/Support/Text.h"
#include "kjit/Target/Choice.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringRef.h"

#include <cstring>
#include <dlfcn.h>
#include <filesystem>
#include <memory>

using namespace kjit;
using namespace kjit::cuda;
namespace fs = std::filesystem;

namespace kjit {
/// The text of nrt.cuh.
std::string_view nrtHeader();
} // namespace kjit

namespace {
// Declared here so that building kjit needs no NVRTC. A result of 0 is success.
using Handle = struct OpaqueProgram *;

struct Nvrtc {
  fs::path path = findNvrtc();
  SharedLibrary library{path, "nvrtc-failed"_diag,
                        "set KJIT_NVRTC to the path of a libnvrtc.so"};
  CudaVersion version;

  Nvrtc() {
    int major = 0;
    int minor = 0;
    call("nvrtcVersion", &major, &minor);
    version = {unsigned(major), unsigned(minor)};
    // NVRTC opens its other half by name, which in a wheel finds it only if
    // it is loaded already. If this fails, NVRTC's own search may still work.
    std::string builtins = concat("libnvrtc-builtins.so.", version);
    dlopen((path.parent_path() / builtins).c_str(), RTLD_NOW | RTLD_LOCAL);
  }

  static const Nvrtc &get() {
    static const Nvrtc nvrtc;
    return nvrtc;
  }

  template <typename... Arguments>
  int tryCall(const char *function, Arguments... arguments) const {
    return library.get<int (*)(Arguments...)>(function)(arguments...);
  }

  template <typename... Arguments>
  void call(const char *function, Arguments... arguments) const {
    if (int result = tryCall(function, arguments...))
      throw Error("nvrtc-failed"_diag,
                  concat(function, " failed: ", describe(result)));
  }

  const char *describe(int result) const {
    return library.get<const char *(*)(int)>("nvrtcGetErrorString")(result);
  }

  /// One of a program's outputs, through `getter` and its `Size` companion.
  std::string fetch(Handle program, const std::string &getter) const {
    size_t size = 0;
    call((getter + "Size").c_str(), program, &size);
    std::string output(size, '\0');
    if (size)
      call(getter.c_str(), program, output.data());
    return output;
  }

  /// Likewise for text, which NVRTC ends with a NUL.
  std::string fetchText(Handle program, const std::string &getter) const {
    std::string text = fetch(program, getter);
    text.erase(text.find_last_not_of('\0') + 1);
    return text;
  }
};
} // namespace

CudaVersion cuda::nvrtcVersion() { return Nvrtc::get().version; }

std::vector<Arch> cuda::nvrtcArchs() {
  const Nvrtc &nvrtc = Nvrtc::get();
  int count = 0;
  nvrtc.call("nvrtcGetNumSupportedArchs", &count);
  std::vector<int> numbers(count);
  nvrtc.call("nvrtcGetSupportedArchs", numbers.data());
  std::vector<Arch> archs;
  archs.reserve(count);
  for (int number : numbers)
    archs.push_back({unsigned(number)});
  return archs;
}

/// If a header is missing, says where the toolkit's were looked for.
static void explainMissingHeader(Diagnostic &diagnostic) {
  for (Component component : headerComponents) {
    try {
      discover(component, environmentFor(component));
    } catch (const Error &error) {
      const Diagnostic &missing = error.diagnostics().front();
      diagnostic.notes.push_back({{}, missing.message});
      llvm::append_range(diagnostic.notes, missing.notes);
    }
  }
}

namespace {
/// A program that NVRTC has compiled.
class Compilation {
public:
  Compilation(const std::string &source, const std::string &name,
              std::vector<std::string> options,
              std::span<const std::string> includeFolders) {
    // The user's own nrt.cuh, if there is one, wins.
    bool givesHeader =
        llvm::none_of(includeFolders, [](const fs::path &folder) {
          std::error_code ignored;
          return fs::exists(folder / "nrt.cuh", ignored);
        });
    std::string header(nrtHeader());
    const char *headerTexts[] = {header.c_str()};
    const char *headerNames[] = {"nrt.cuh"};
    Handle handle = nullptr;
    nvrtc.call("nvrtcCreateProgram", &handle, source.c_str(),
               fs::path(name).filename().c_str(), int(givesHeader),
               &headerTexts[0], &headerNames[0]);
    program.reset(handle);

    for (const std::string &folder : includeFolders)
      options.push_back("--include-path=" + folder);
    for (const std::string &folder : findHeaderFolders())
      options.push_back("--include-path=" + folder);
    auto words = llvm::map_to_vector(
        options, [](const std::string &option) { return option.c_str(); });
    InsideGate noFork(Gate::Fork);
    InsideGate noExit(Gate::Exit);
    if (int result = nvrtc.tryCall("nvrtcCompileProgram", handle,
                                   int(words.size()), words.data()))
      refuse(name, result);
  }

  std::string bytes(const char *getter) const {
    return nvrtc.fetch(program.get(), getter);
  }
  std::string text(const char *getter) const {
    return nvrtc.fetchText(program.get(), getter);
  }
  std::string log() const {
    return llvm::StringRef(text("nvrtcGetProgramLog")).rtrim().str();
  }

private:
  struct Destroy {
    void operator()(Handle handle) const {
      Nvrtc::get().tryCall("nvrtcDestroyProgram", &handle);
    }
  };

  [[noreturn]] void refuse(const std::string &name, int result) const {
    Diagnostic diagnostic = Diagnostic::error(
        "nvrtc-failed"_diag, {name},
        concat("NVRTC ", nvrtc.version, " failed: ", nvrtc.describe(result)));
    diagnostic.notes.push_back({{name}, log()});
    if (llvm::StringRef(log()).contains("open source file"))
      explainMissingHeader(diagnostic);
    throw Error(std::move(diagnostic));
  }

  const Nvrtc &nvrtc = Nvrtc::get();
  std::unique_ptr<OpaqueProgram, Destroy> program;
};
} // namespace

NvrtcOutput cuda::compileCuda(const std::string &source,
                              const std::string &name, Arch arch,
                              std::span<const std::string> options) {
  std::vector<std::string> all{concat("--gpu-architecture=", arch)};
  llvm::append_range(all, options);
  Compilation compilation(source, name, std::move(all), {});
  return {compilation.text("nvrtcGetPTX"), compilation.bytes("nvrtcGetCUBIN")};
}

/// An NVRTC that is older than the GPU compiles for the newest that it has.
static Arch nearestOfNvrtc(Arch arch) {
  std::optional<Arch> nearest;
  for (Arch known : nvrtcArchs())
    if (known.number <= arch.number)
      nearest = std::max(nearest, std::optional(known));
  if (!nearest)
    refuseNvrtcFor(nvrtcVersion(), arch);
  return nearest->number == arch.number ? arch : *nearest;
}

CompiledSource cuda::compileForLinking(const LinkInput &source, Arch arch,
                                       const SourceOptions &options) {
  std::vector<std::string> words{
      "--gpu-architecture=compute" +
          concat(nearestOfNvrtc(arch)).substr(std::strlen("sm")),
      "--relocatable-device-code=true"};
  for (auto [isSet, word] : {std::pair(options.ltoIr, "--dlink-time-opt"),
                             {options.lineInfo, "--generate-line-info"},
                             {options.debug, "--device-debug"}})
    if (isSet)
      words.emplace_back(word);
  Compilation compilation(source.bytes, source.name, std::move(words),
                          source.includeFolders);
  if (options.ltoIr)
    return {{LinkKind::LtoIr, source.name, compilation.bytes("nvrtcGetLTOIR")},
            compilation.log()};
  return {{LinkKind::Ptx, source.name, compilation.text("nvrtcGetPTX")},
          compilation.log()};
}
