#include "kjit/Cuda/Discovery.h"

#include "kjit/Cuda/Toolkit.h"
#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"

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
            "KJIT_LIBDEVICE",
            {"nvvm/libdevice/libdevice.10.bc", "libdevice/libdevice.10.bc"},
            "cuda_nvcc",
            "nvidia-nvvm"};
  case Component::Ptxas:
    return {
        "ptxas", "KJIT_PTXAS", {"bin/ptxas"}, "cuda_nvcc", "nvidia-cuda-nvcc"};
  case Component::Nvrtc:
    return {"NVRTC",
            "KJIT_NVRTC",
            {"lib64/libnvrtc.so.*", "lib/libnvrtc.so.*",
             "lib/*-linux-gnu/libnvrtc.so.*"},
            "cuda_nvrtc",
            "nvidia-cuda-nvrtc"};
  }
  throw InternalError("unknown toolkit component");
}

static bool isFile(const fs::path &path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

/// Where the first `ptxas` on the PATH really is, past any links.
static std::optional<fs::path> ptxasOnPath(const std::string &searchPath) {
  std::istringstream folders(searchPath);
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::error_code error;
    fs::path ptxas = fs::canonical(fs::path(folder) / "ptxas", error);
    if (!folder.empty() && !error && isFile(ptxas))
      return ptxas;
  }
  return std::nullopt;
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

  add(environment.variable("CUDA_HOME"));
  add(environment.variable("CUDA_PATH"));
  // In a wheel, libkjit is in site-packages/kjit/lib.
  if (fs::path package = environment.libraryFolder.parent_path();
      package.filename() == "kjit")
    for (const char *folder : {"cu13", describe(component).oldWheelFolder})
      add(package.parent_path(), concat("nvidia/", folder));
  addWheels(environment.variable("VIRTUAL_ENV"));
  if (!environment.libraryFolder.empty())
    addWheels(environment.libraryFolder.parent_path() / "venv");
  addWheels(environment.variable("CONDA_PREFIX"));
  add(environment.variable("CONDA_PREFIX"));
  if (auto ptxas = ptxasOnPath(environment.variable("PATH")))
    add(component == Component::Ptxas ? *ptxas
                                      : ptxas->parent_path().parent_path());
  for (const char *folder :
       {"usr/local/cuda", "usr/lib/nvidia-cuda-toolkit", "usr/lib/cuda", "usr"})
    add(environment.systemRoot / folder);
  return roots;
}

/// The file that matches `pattern` under `base`. Among several, the last in
/// order of name, which is the newest of a library's versions.
static std::optional<std::string> lastMatch(const fs::path &base,
                                            const fs::path &pattern) {
  std::string escaped;
  for (char character : base.string()) {
    if (std::string_view("*?[\\").find(character) != std::string_view::npos)
      escaped += '\\';
    escaped += character;
  }
  std::optional<std::string> last;
  glob_t matches{};
  if (glob((escaped / pattern).c_str(), 0, nullptr, &matches) == 0)
    for (size_t i = 0; i < matches.gl_pathc; ++i)
      if (isFile(matches.gl_pathv[i]))
        last = matches.gl_pathv[i];
  globfree(&matches);
  return last;
}

std::optional<std::string>
cuda::tryDiscover(Component component, const SearchEnvironment &environment) {
  Description description = describe(component);
  std::string named = environment.variable(description.variable);
  if (!named.empty()) {
    if (!isFile(named))
      throw Error("component-not-found"_diag,
                  concat(description.variable, " is '", named,
                         "', which is not a file; set it to the path of ",
                         description.name, ", or unset it"));
    return fs::absolute(named);
  }

  for (const Root &root : rootsFor(component, environment)) {
    if (root.pattern.empty() && root.base.filename() == description.name &&
        isFile(root.base))
      return root.base;
    for (const char *file : description.files)
      if (auto match = lastMatch(root.base, fs::path(root.pattern) / file))
        return match;
  }
  return std::nullopt;
}

std::string cuda::discover(Component component,
                           const SearchEnvironment &environment) {
  if (std::optional<std::string> path = tryDiscover(component, environment))
    return *path;
  Description description = describe(component);
  Diagnostic diagnostic = Diagnostic::error(
      "component-not-found"_diag, {},
      concat("cannot find ", description.name,
             "; install the CUDA toolkit, or run `pip install ",
             description.wheel, "` in an active virtual environment, or set ",
             description.variable, " to its path"));
  std::string places = concat("looked for ", join(description.files, " or "),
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
  auto variable = [](const char *name) -> std::string {
    const char *value = std::getenv(name);
    return value ? value : "";
  };
  return {variable, folderOfThisLibrary()};
}

/// Remembers a success; after a failure the next call looks again.
template <Component component>
static const std::string &discoverOnce() {
  static const std::string path =
      discover(component, SearchEnvironment::ofThisProcess());
  return path;
}

std::string cuda::findLibdevice() {
  return discoverOnce<Component::Libdevice>();
}

std::string cuda::findPtxas() { return discoverOnce<Component::Ptxas>(); }

std::string cuda::findNvrtc() { return discoverOnce<Component::Nvrtc>(); }
