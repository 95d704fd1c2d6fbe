#include "kjit/Cuda/Nvrtc.h"

#include "kjit/Cuda/SharedLibrary.h"
#include "kjit/Cuda/Toolkit.h"
#include "kjit/Support/Text.h"

#include <dlfcn.h>
#include <filesystem>
#include <memory>

using namespace kjit;
using namespace kjit::cuda;
namespace fs = std::filesystem;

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

NvrtcOutput cuda::compileCuda(const std::string &source,
                              const std::string &name, Arch arch,
                              std::span<const std::string> options) {
  const Nvrtc &nvrtc = Nvrtc::get();
  Handle program = nullptr;
  const char *const *noHeaders = nullptr;
  nvrtc.call("nvrtcCreateProgram", &program, source.c_str(), name.c_str(), 0,
             noHeaders, noHeaders);
  auto destroy = [&](Handle handle) {
    nvrtc.tryCall("nvrtcDestroyProgram", &handle);
  };
  std::unique_ptr<OpaqueProgram, decltype(destroy)> owner(program, destroy);

  std::string archOption = concat("--gpu-architecture=", arch);
  std::string includeOption =
      "--include-path=" +
      (nvrtc.path.parent_path().parent_path() / "include").string();
  std::vector<const char *> words{archOption.c_str()};
  for (const std::string &option : options)
    words.push_back(option.c_str());
  words.push_back(includeOption.c_str());

  if (int result = nvrtc.tryCall("nvrtcCompileProgram", program,
                                 int(words.size()), words.data())) {
    Diagnostic diagnostic = Diagnostic::error(
        "nvrtc-failed"_diag, {name},
        concat("NVRTC ", nvrtc.version, " failed: ", nvrtc.describe(result)));
    diagnostic.notes.push_back(
        {{name}, nvrtc.fetchText(program, "nvrtcGetProgramLog")});
    throw Error(std::move(diagnostic));
  }
  return {nvrtc.fetchText(program, "nvrtcGetPTX"),
          nvrtc.fetch(program, "nvrtcGetCUBIN")};
}
