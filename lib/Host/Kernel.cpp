#include "kjit/Host/Kernel.h"

using namespace kjit;

Kernel::Kernel(std::shared_ptr<Device> device, Specialization specialization,
               size_t index)
    : device(std::move(device)), specialization(std::move(specialization)),
      index(index) {
  if (index >= this->specialization.kernels().size())
    throw InternalError("the specialization has no kernel at that index");
}

PreparedLaunch Kernel::prepare(const LaunchConfig &config,
                               std::span<const Argument> arguments) {
  checkArguments(info(), arguments);
  return {variantFor(computeFacts(info(), config, arguments)), config,
          packArguments(arguments)};
}

std::shared_ptr<Function> Kernel::variantFor(LaunchFacts facts) {
  std::scoped_lock lock(mutex);
  std::shared_ptr<Function> &variant = variants[facts];
  if (!variant)
    variant =
        device->load(specialization.compile(device->target(), facts), info());
  return variant;
}
