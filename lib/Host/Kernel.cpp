#include "kjit/Host/Kernel.h"

#include "CudaDevice.h"
#include "kjit/Support/Text.h"

#include "llvm/Support/MathExtras.h"

using namespace kjit;

Kernel::Kernel(std::shared_ptr<Device> device, Specialization specialization,
               size_t index)
    : owner(std::move(device)), specialization(std::move(specialization)),
      index(index) {
  if (index >= this->specialization.kernels().size())
    throw InternalError("the specialization has no kernel at that index");
}

/// The threads of a block that some GPU could run, or else 0.
static int64_t threadsOf(const Dim3 &block) {
  int64_t threads = 1;
  for (int64_t size : block.axes()) {
    if (size < 1 || size > LaunchLimits::threadsOnAnyDevice / threads)
      return 0;
    threads *= size;
  }
  return threads;
}

const Kernel::Variant *Kernel::variantFor(LaunchFacts facts, bool mayCompile) {
  // Linked code may have globals, of which each variant would have a copy.
  if (specialization.linking().isNeeded)
    facts = {};
  if (auto variant = variants.find(facts); variant != variants.end())
    return &variant->second;
  if (!mayCompile)
    return nullptr;
  std::shared_ptr<Function> function =
      owner->kind() == DeviceKind::Cuda
          ? static_cast<CudaDevice &>(*owner).compileAndLoad(specialization,
                                                             info(), facts)
          : owner->load(specialization.compile(owner->target(), facts), info());
  FunctionAttributes attributes = function->attributes();
  return &(variants[facts] = {std::move(function), attributes});
}

static void checkPlaces(const Device &device, const KernelInfo &kernel,
                        std::span<const Argument> arguments) {
  for (size_t index = 0; index < arguments.size(); ++index) {
    const auto *array = std::get_if<ArrayView>(&arguments[index]);
    if (!array || array->isEmpty())
      continue;
    if (std::optional<int> gpu = device.otherGpuOf(array->data))
      throw Error("wrong-gpu"_diag, kernel.location,
                  concat("the argument '", kernel.parameters[index].name,
                         "' is on GPU ", *gpu, ", but the launch is on GPU ",
                         device.ordinal(),
                         "; select that GPU, copy the array, or enable peer "
                         "access"));
  }
}

const Kernel::Variant *Kernel::variantFor(LaunchFacts facts, const Dim3 &block,
                                          bool mayCompile) {
  const Variant *variant = variantFor(facts, mayCompile);
  // Whether a launch is possible must not depend on how many registers the
  // compiler happened to take.
  int64_t threads = threadsOf(block);
  if (variant && threads > variant->attributes.maxThreadsPerBlock &&
      !info().limitsBlockSize) {
    constexpr unsigned step = 128;
    facts.maxBlockThreads = llvm::alignTo(threads, step);
    variant = variantFor(facts, mayCompile);
  }
  return variant;
}

std::optional<PreparedLaunch>
Kernel::tryPrepare(const LaunchConfig &config,
                   std::span<const Argument> arguments, bool mayCompile) {
  checkArguments(info(), arguments);
  checkPlaces(*owner, info(), arguments);
  LaunchFacts facts = computeFacts(info(), config, arguments);
  std::unique_lock lock(mutex, std::defer_lock);
  if (mayCompile)
    lock.lock();
  else if (!lock.try_lock())
    return std::nullopt;

  const Variant *variant = variantFor(facts, config.block, mayCompile);
  // `residentBlocks` spoke for the variant that assumes nothing.
  if (variant && info().cooperative) {
    int64_t resident = variant->function->residentBlocks(config);
    if (config.grid.volume() > resident)
      variant = variantFor({}, config.block, mayCompile);
  }
  if (!variant)
    return std::nullopt;
  return PreparedLaunch{variant->function, config, packArguments(arguments)};
}

void Kernel::unload() {
  // They go after the lock does, because their listeners run the user's code.
  decltype(variants) dropped;
  std::scoped_lock lock(mutex);
  dropped.swap(variants);
}

FunctionAttributes Kernel::attributes() {
  std::scoped_lock lock(mutex);
  LaunchFacts facts{
      .smallArrays = true, .smallGrid = true, .disjointArrays = true};
  if (!variants.empty())
    facts = variants.rbegin()->first;
  facts.maxBlockThreads = 0;
  return variantFor(facts, /*mayCompile=*/true)->attributes;
}

int64_t Kernel::residentBlocks(const LaunchConfig &config) {
  std::scoped_lock lock(mutex);
  return variantFor({}, config.block, /*mayCompile=*/true)
      ->function->residentBlocks(config);
}
