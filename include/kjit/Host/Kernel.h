#ifndef KJIT_HOST_KERNEL_H
#define KJIT_HOST_KERNEL_H

#include "kjit/Compiler/Specialization.h"
#include "kjit/Host/Device.h"

#include <map>
#include <mutex>

namespace kjit {

/// A launch that is checked, compiled and packed, and may be repeated.
struct PreparedLaunch {
  std::shared_ptr<Function> function;
  LaunchConfig config;
  std::vector<uint64_t> parameters;

  void launch() const { function->launch(config, parameters); }
};

/// One kernel of a specialization on one device. It compiles and loads a
/// variant for each set of launch facts that it meets. Threads may share it.
class KJIT_EXPORT Kernel {
public:
  /// `index` counts in `specialization.kernels()`.
  Kernel(std::shared_ptr<Device> device, Specialization specialization,
         size_t index = 0);

  const KernelInfo &info() const { return specialization.kernels()[index]; }
  Device &device() const { return *owner; }
  /// Those of a variant that is loaded, or else of the likeliest one.
  FunctionAttributes attributes();
  /// Drops the variants. The next launch compiles and loads one again.
  void unload();
  /// How many blocks like those of `config` a cooperative launch may have,
  /// whatever its arguments.
  int64_t residentBlocks(const LaunchConfig &config);

  PreparedLaunch prepare(const LaunchConfig &config,
                         std::span<const Argument> arguments) {
    return tryPrepare(config, arguments, /*mayCompile=*/true).value();
  }
  /// As `prepare`, but gives nothing rather than compile or wait for a thread
  /// that does.
  std::optional<PreparedLaunch>
  prepareIfLoaded(const LaunchConfig &config,
                  std::span<const Argument> arguments) {
    return tryPrepare(config, arguments, /*mayCompile=*/false);
  }

  /// The kernel may still run on return. What it raises is thrown by the
  /// device's next wait.
  void launch(const LaunchConfig &config, std::span<const Argument> arguments) {
    prepare(config, arguments).launch();
  }

private:
  struct Variant {
    std::shared_ptr<Function> function;
    FunctionAttributes attributes;
  };

  std::optional<PreparedLaunch> tryPrepare(const LaunchConfig &config,
                                           std::span<const Argument> arguments,
                                           bool mayCompile);
  /// The caller holds `mutex`.
  const Variant *variantFor(LaunchFacts facts, bool mayCompile);
  /// Likewise, with few enough registers for the block.
  const Variant *variantFor(LaunchFacts facts, const Dim3 &block,
                            bool mayCompile);

  std::shared_ptr<Device> owner;
  Specialization specialization;
  size_t index;
  std::mutex mutex;
  std::map<LaunchFacts, Variant> variants;
};

} // namespace kjit

#endif // KJIT_HOST_KERNEL_H
