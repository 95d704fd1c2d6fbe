// The search behind Toolkit.h, with the machine as an argument.

#ifndef KJIT_CUDA_DISCOVERY_H
#define KJIT_CUDA_DISCOVERY_H

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

namespace kjit::cuda {

enum class Component : uint8_t {
  Libdevice,
  Ptxas,
  Fatbinary,
  Nvrtc,
  NvJitLink,
  /// These are the folders of `cuda_fp16.h`, `cuda/atomic` and `crt/mma.h`.
  Headers,
  Cccl,
  Crt,
};

/// NVIDIA's wheels for CUDA 12 put each in a place of its own.
inline constexpr Component headerComponents[] = {
    Component::Headers, Component::Cccl, Component::Crt};

/// "NVRTC".
std::string_view nameOf(Component component);

struct SearchEnvironment {
  /// The value of an environment variable, or "" if it is not set.
  std::function<std::string(const char *name)> variable;
  /// The folder that holds libkjit.
  std::filesystem::path libraryFolder;
  /// What /usr is under.
  std::filesystem::path systemRoot = "/";
  /// What is plainly of a later major release of CUDA than this is taken only
  /// if there is nothing else.
  std::optional<unsigned> newestMajor;
  /// A file of a toolkit, such as NVRTC, whose companions come first.
  std::filesystem::path companion;

  static SearchEnvironment ofThisProcess();
};

/// The path of the component, or none if it is nowhere. Throws `Error` if the
/// component's own variable names nothing.
std::optional<std::string> tryDiscover(Component component,
                                       const SearchEnvironment &environment);

/// Likewise, but a component that is nowhere is an `Error` too.
std::string discover(Component component, const SearchEnvironment &environment);

} // namespace kjit::cuda

#endif // KJIT_CUDA_DISCOVERY_H
