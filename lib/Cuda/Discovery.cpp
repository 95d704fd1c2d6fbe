#include "kjit/Cuda/Discovery.h"

#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Settings.h"
#include "kjit/Support/Text.h"
#include "kjit/Target/Tables.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Program.h"

#include <dlfcn.h>
#include <glob.h>

using namespace kjit;
using namespace kjit::cuda;
namespace fs = std::filesystem;

namespace {
struct Description {
  const char *name;
  const char *variable;
  /// Where it lies under a root, as glob patterns.
  std::vector<const char *> files;
  /// Its folder in the wheels of CUDA 12. Those of CUDA 13 share `cu13`.
  const char *oldWheelFolder;
  const char *wheel;
  /// For a folder: the file that it holds, under each of `files`.
  const char *marker = nullptr;
};

/// A folder laid out as a toolkit is: `base`, then a glob pattern if any.
struct Root {
  fs::path base;
  std::string pattern;

  std::string text() const { return pattern.empty() ? base : base / pattern; }
};
} // namespace

static Description describe(Component component) {
  switch (component) {
  case Component::Libdevice:
    return {"libdevice",
            settings::libdevice.name,
            {"nvvm/libdevice/libdevice.10.bc", "libdevice/libdevice.10.bc"},
            "cuda_nvcc",
            "nvidia-nvvm"};
  case Component::Ptxas:
    return {"ptxas",
            settings::ptxas.name,
            {"bin/ptxas"},
            "cuda_nvcc",
            "nvidia-cuda-nvcc"};
  case Component::Fatbinary:
    return {"fatbinary",
            settings::fatbinary.name,
            {"bin/fatbinary"},
            "cuda_nvcc",
            "nvidia-cuda-nvcc"};
  case Component::Nvrtc:
    return {"NVRTC",
            settings::nvrtc.name,
            {"lib64/libnvrtc.so.*", "lib/libnvrtc.so.*",
             "lib/*-linux-gnu/libnvrtc.so.*"},
            "cuda_nvrtc",
            "nvidia-cuda-nvrtc"};
  case Component::NvJitLink:
    return {"nvJitLink",
            settings::nvJitLink.name,
            {"lib64/libnvJitLink.so.*", "lib/libnvJitLink.so.*",
             "lib/*-linux-gnu/libnvJitLink.so.*"},
            "nvjitlink",
            "nvidia-nvjitlink"};
  case Component::Headers:
    return {"CUDA headers",
            settings::cudaHeaders.name,
            {"include", "targets/*-linux/include"},
            "cuda_runtime",
            "nvidia-cuda-runtime",
            "cuda_fp16.h"};
  case Component::Cccl:
    return {"CCCL headers",
            settings::ccclHeaders.name,
            {"include/cccl", "include", "targets/*-linux/include/cccl",
             "targets/*-linux/include"},
            "cuda_cccl",
            "nvidia-cuda-cccl",
            "cuda/atomic"};
  case Component::Crt:
    return {"crt headers",
            settings::crtHeaders.name,
            {"include", "targets/*-linux/include"},
            "cuda_nvcc",
            "nvidia-cuda-crt",
            "crt/mma.h"};
  }
  throw InternalError("unknown toolkit component");
}

std::string_view cuda::nameOf(Component component) {
  return describe(component).name;
}

static bool isFile(const fs::path &path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

/// Where the first `ptxas` on the PATH really is, past any links.
static std::optional<fs::path> ptxasOnPath(const std::string &searchPath) {
  llvm::SmallVector<llvm::StringRef> folders;
  // Never empty, which would stand for this process's own PATH.
  llvm::StringRef(searchPath).split(folders, ':');
  llvm::ErrorOr<std::string> found =
      llvm::sys::findProgramByName("ptxas", folders);
  if (!found)
    return std::nullopt;
  std::error_code ignored;
  return fs::canonical(*found, ignored);
}

/// The places to look in, in order. A root may also be the file itself.
static std::vector<Root> rootsFor(Component component,
                                  const SearchEnvironment &environment) {
  std::vector<Root> roots;
  auto add = [&](const fs::path &base, std::string pattern = "") {
    if (!base.empty())
      roots.push_back({base, std::move(pattern)});
  };
  auto addWheels = [&](const fs::path &prefix) {
    for (const char *folder : {"cu13", describe(component).oldWheelFolder})
      add(prefix, concat("lib/python3*/site-packages/nvidia/", folder));
  };

  if (fs::path toolkit = environment.companion.parent_path().parent_path();
      !toolkit.empty()) {
    add(toolkit);
    if (toolkit.parent_path().filename() == "nvidia")
      add(toolkit.parent_path() / describe(component).oldWheelFolder);
  }
  add(environment.variable(settings::cudaHome.name));
  add(environment.variable(settings::cudaPath.name));
  // In a wheel, libkjit is in site-packages/kjit/lib.
  if (fs::path package = environment.libraryFolder.parent_path();
      package.filename() == "kjit")
    for (const char *folder : {"cu13", describe(component).oldWheelFolder})
      add(package.parent_path(), concat("nvidia/", folder));
  addWheels(environment.variable(settings::virtualEnv.name));
  if (!environment.libraryFolder.empty())
    addWheels(environment.libraryFolder.parent_path() / "venv");
  addWheels(environment.variable(settings::condaPrefix.name));
  add(environment.variable(settings::condaPrefix.name));
  if (auto ptxas = ptxasOnPath(environment.variable(settings::path.name)))
    add(component == Component::Ptxas ? *ptxas
                                      : ptxas->parent_path().parent_path());
  for (const char *folder :
       {"usr/local/cuda", "usr/lib/nvidia-cuda-toolkit", "usr/lib/cuda", "usr"})
    add(environment.systemRoot / folder);
  return roots;
}

/// The files that match `pattern` under `base`, from the last in order of name,
/// which is the newest of a library's versions.
static std::vector<std::string> matchesOf(const fs::path &base,
                                          const fs::path &pattern) {
  std::string escaped;
  for (char character : base.string()) {
    if (std::string_view("*?[\\").find(character) != std::string_view::npos)
      escaped += '\\';
    escaped += character;
  }
  std::vector<std::string> files;
  glob_t matches{};
  if (glob((escaped / pattern).c_str(), 0, nullptr, &matches) == 0)
    for (size_t i = matches.gl_pathc; i-- > 0;)
      if (isFile(matches.gl_pathv[i]))
        files.emplace_back(matches.gl_pathv[i]);
  globfree(&matches);
  return files;
}

/// Every copy of the component, in order.
static std::vector<std::string> findAll(Component component,
                                        const SearchEnvironment &environment) {
  Description description = describe(component);
  std::string marker =
      description.marker ? concat("/", description.marker) : "";
  std::vector<std::string> paths;
  for (const Root &root : rootsFor(component, environment)) {
    if (root.pattern.empty() && root.base.filename() == description.name &&
        isFile(root.base))
      paths.push_back(root.base);
    for (const char *file : description.files)
      for (const std::string &match :
           matchesOf(root.base, fs::path(root.pattern) / (file + marker)))
        paths.push_back(match.substr(0, match.size() - marker.size()));
  }
  return paths;
}

/// The major release of CUDA that a path shows, or else 0.
static unsigned majorOf(llvm::StringRef path) {
  unsigned major = 0;
  for (const char *before : {".so.", "/nvidia/cu"})
    if (!path.rsplit(before).second.consumeInteger(10, major))
      return major;
  return 0;
}

std::optional<std::string>
cuda::tryDiscover(Component component, const SearchEnvironment &environment) {
  Description description = describe(component);
  std::string named = environment.variable(description.variable);
  if (!named.empty()) {
    if (!isFile(description.marker ? fs::path(named) / description.marker
                                   : fs::path(named)))
      throw Error("component-not-found"_diag,
                  concat(description.variable, " is '", named, "', which ",
                         description.marker
                             ? concat("holds no ", description.marker)
                             : "is not a file",
                         "; set it to the path of ", description.name,
                         ", or unset it"));
    return fs::absolute(named);
  }

  std::vector<std::string> paths = findAll(component, environment);
  for (const std::string &path : paths)
    if (majorOf(path) <= environment.newestMajor.value_or(UINT_MAX))
      return path;
  return paths.empty() ? std::nullopt : std::optional(paths.front());
}

std::string cuda::discover(Component component,
                           const SearchEnvironment &environment) {
  if (std::optional<std::string> path = tryDiscover(component, environment))
    return *path;
  Description description = describe(component);
  // Of CUDA 12, only the toolkit has fatbinary, and nvcc's wheel has crt.
  if (environment.newestMajor == 12 && component == Component::Crt)
    description.wheel = describe(Component::Ptxas).wheel;
  std::string wheel =
      environment.newestMajor == 12 && component != Component::Fatbinary
          ? wheelName(description.wheel, 12)
          : description.wheel;
  Diagnostic diagnostic = Diagnostic::error(
      "component-not-found"_diag, {},
      concat("cannot find ", description.name,
             "; install the CUDA toolkit, or run `pip install ", wheel,
             "` in an active virtual environment, or set ",
             description.variable, " to its path"));
  std::string places =
      concat("looked for ",
             description.marker ? concat(description.marker, " in ") : "",
             join(description.files, " or "),
             " beside any ptxas on the PATH, and under:");
  for (const Root &root : rootsFor(component, environment))
    places += "\n  " + root.text();
  diagnostic.notes.push_back({{}, places});
  throw Error(std::move(diagnostic));
}

static fs::path folderOfThisLibrary() {
  Dl_info info{};
  dladdr(reinterpret_cast<void *>(&folderOfThisLibrary), &info);
  std::error_code ignored;
  return fs::canonical(info.dli_fname ? info.dli_fname : "", ignored)
      .parent_path();
}

SearchEnvironment SearchEnvironment::ofThisProcess() {
  auto variable = [](const char *name) { return settings::named(name).text(); };
  return {variable, folderOfThisLibrary()};
}
