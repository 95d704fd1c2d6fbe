// Other compilers' code, to be linked with a kernel.

#ifndef KJIT_ABI_LINKINPUT_H
#define KJIT_ABI_LINKINPUT_H

#include "kjit/Support/Export.h"

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace kjit {

enum class LinkKind : uint8_t {
  /// CUDA C++.
  Source,
  Ptx,
  Cubin,
  Fatbin,
  Object,
  Archive,
  LtoIr,
};

/// The driver's handles of a kernel's code, once it is loaded.
struct LoadedModule {
  /// The `CUmodule`.
  uintptr_t module = 0;
  /// The `CUlibrary` that holds it; 0 under a driver before CUDA 12.
  uintptr_t library = 0;
};

struct KJIT_EXPORT LinkInput {
  LinkKind kind = LinkKind::Source;
  /// What messages call it.
  std::string name;
  std::string bytes;
  /// Where CUDA C++ looks for headers before the toolkit's.
  std::vector<std::string> includeFolders;
  /// If set, it is called for each module that holds this code, before the
  /// first launch. What it returns is dropped just before the module is.
  std::function<std::shared_ptr<void>(LoadedModule)> onLoad;

  /// The extension gives the kind. Throws `Error`.
  static LinkInput fromFile(const std::string &path);
};

using LinkInputs = std::vector<std::shared_ptr<const LinkInput>>;

} // namespace kjit

#endif // KJIT_ABI_LINKINPUT_H
