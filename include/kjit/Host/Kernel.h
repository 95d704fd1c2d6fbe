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

  PreparedLaunch prepare(const LaunchConfig &config,
                         std::span<const Argument> arguments);

  /// The kernel may still run on return. What it raises is thrown by the
  /// device's next wait.
  void launch(const LaunchConfig &config, std::span<const Argument> arguments) {
    prepare(config, arguments).launch();
  }

private:
  std::shared_ptr<Function> variantFor(LaunchFacts facts);

  std::shared_ptr<Device> device;
  Specialization specialization;
  size_t index;
  std::mutex mutex;
  std::map<LaunchFacts, std::shared_ptr<Function>> variants;
};

} // namespace kjit

#endif // KJIT_HOST_KERNEL_H
