#ifndef KJIT_HOST_LAUNCH_KERNEL_H
#define KJIT_HOST_LAUNCH_KERNEL_H

#include "kjit/Compiler/Specialization.h"
#include "kjit/Host/Core/Device.h"
#include "kjit/Host/Launch/Parameters.h"
#include "kjit/Host/Launch/VariantPolicy.h"
#include "kjit/Support/Gates.h"

#include <atomic>

namespace kjit {

/// A launch that is checked, compiled and packed, and may be repeated.
struct PreparedLaunch {
  std::shared_ptr<Function> function;
  LaunchConfig config;
  std::vector<uint64_t> parameters;

  void launch() const { function->launch(config, parameters); }
};

/// One kernel of a specialization on one device. It compiles and loads the
/// variants that `VariantPolicy` chooses. Threads may share it.
class KJIT_EXPORT Kernel {
public:
  /// `index` counts in `specialization.kernels()`.
  Kernel(std::shared_ptr<Device> device, Specialization specialization,
         size_t index = 0);

  const KernelInfo &info() const { return described; }
  Device &device() const { return *owner; }
  /// Those of a variant without optional facts, so that they hold for a block
  /// of any size: one that is loaded, or else the likeliest.
  FunctionAttributes attributes();
  /// As in `attributes`, but it seldom has to compile.
  int64_t suggestedBlockSize();
  /// How many variants it has compiled so far.
  size_t variantCount() const { return numCompiled; }
  /// Drops the variants. The next launch compiles and loads one again.
  void unload();
  /// How many blocks like those of `config` a cooperative launch may have,
  /// whatever its arguments.
  int64_t residentBlocks(const LaunchConfig &config);

  PreparedLaunch prepare(const LaunchConfig &config,
                         std::span<const Argument> arguments) {
    PreparedLaunch prepared;
    prepareIn(prepared, config, arguments);
    return prepared;
  }
  /// Likewise, in the memory of an earlier one.
  void prepareIn(PreparedLaunch &prepared, const LaunchConfig &config,
                 std::span<const Argument> arguments);

  /// What kjit does for this launch, and what still holds it back, in the order
  /// of the source. It compiles the launch's variant, but runs nothing.
  std::vector<Diagnostic> explain(const LaunchConfig &config,
                                  std::span<const Argument> arguments);

  /// The kernel may still run on return. What it raises is thrown by a
  /// wait that covers it.
  void launch(const LaunchConfig &config, std::span<const Argument> arguments) {
    tryLaunch(config, arguments, /*mayCompile=*/true);
  }
  /// As `launch`, but returns false rather than compile or wait for a thread
  /// that does.
  bool launchIfLoaded(const LaunchConfig &config,
                      std::span<const Argument> arguments) {
    return tryLaunch(config, arguments, /*mayCompile=*/false);
  }

private:
  struct Variant {
    std::shared_ptr<Function> function;
    FunctionAttributes attributes;
  };

  bool tryLaunch(const LaunchConfig &config,
                 std::span<const Argument> arguments, bool mayCompile);
  /// Checks the arguments, and finds their variant.
  std::shared_ptr<Function> select(const LaunchConfig &config,
                                   std::span<const Argument> arguments,
                                   bool mayCompile);
  /// For these four the caller holds `mutex`. This one gives false rather than
  /// prove the kernel's bounds, unless it `mayCompile`.
  bool addConditions(LaunchFacts &facts, const LaunchConfig &config,
                     std::span<const Argument> arguments, bool mayCompile);
  const Variant &addVariant(const LaunchFacts &facts);
  const Variant *variantFor(LaunchFacts facts, bool mayCompile);
  /// With few enough registers for the block.
  const Variant *variantFor(LaunchFacts facts, const Dim3 &block,
                            bool mayCompile);

  std::shared_ptr<Device> owner;
  Specialization specialization;
  const KernelInfo &described;
  bool isLinked;
  bool hasOtherGpus;
  size_t numSlots = 0;
  std::atomic<size_t> numCompiled = 0;
  ForkSafeMutex mutex;
  VariantPolicy policy;
  /// By `LaunchFacts::smallNumbers`, once they are known.
  std::array<const LaunchConditions *, 2> conditions{};
  std::vector<std::pair<LaunchFacts, Variant>> variants;
};

} // namespace kjit

#endif // KJIT_HOST_LAUNCH_KERNEL_H
