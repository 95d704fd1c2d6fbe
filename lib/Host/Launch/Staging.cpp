#include "kjit/Host/Launch/Staging.h"

#include "StagedLayout.h"
#include "kjit/Host/Core/KernelError.h"
#include "kjit/Support/Text.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <cstring>

using namespace kjit;

namespace {
/// Memory that the kernel reaches without a copy.
struct Footprint {
  ByteRange bytes;
  bool mayBeWritten;
};

/// A region and its place in the device's buffer.
struct PlacedRegion {
  StagedRegion region;
  size_t offset;
};
} // namespace

static uint64_t addressOf(const std::vector<std::byte> &bytes) {
  return reinterpret_cast<uint64_t>(bytes.data());
}

/// Both are in the process's memory, and have one shape.
static void copyElements(const ArrayView &to, uint64_t target,
                         const ArrayView &from, uint64_t source,
                         size_t axis = 0) {
  auto copy = [&](size_t bytes) {
    std::memcpy(reinterpret_cast<void *>(target),
                reinterpret_cast<const void *>(source), bytes);
  };
  int64_t item = to.itemBytes();
  if (axis == to.shape.size())
    return copy(item);
  if (axis + 1 == to.shape.size() && to.strides[axis] == item &&
      from.strides[axis] == item)
    return copy(item * to.shape[axis]);
  for (int64_t i = 0; i < (to.strides[axis] ? to.shape[axis] : 1); ++i)
    copyElements(to, target + i * to.strides[axis], from,
                 source + i * from.strides[axis], axis + 1);
}

static std::vector<Footprint> footprintsOf(const KernelInfo &kernel,
                                           std::span<const Argument> arguments,
                                           std::span<const size_t> onHost) {
  std::vector<Footprint> footprints;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const KernelInfo::Parameter &parameter = kernel.parameters[i];
    if (const auto *array = std::get_if<ArrayView>(&arguments[i])) {
      if (!array->isEmpty() && std::ranges::find(onHost, i) == onHost.end())
        footprints.push_back({array->byteRange(), parameter.mayBeWritten});
    } else if (isPointer(parameter.type)) {
      ByteRange::Wide address = std::get<Scalar>(arguments[i]).asUnsigned();
      footprints.push_back({{address, address + 1}, true});
    }
  }
  for (const auto &[array, mayBeWritten] : kernel.captures) {
    ArrayView view{array->address, array->element, array->shape, array->strides,
                   array->record};
    if (!view.isEmpty())
      footprints.push_back({view.byteRange(), mayBeWritten});
  }
  return footprints;
}

/// Where kernels find all of a region without a copy, if they can.
static std::optional<DevicePointer> mappedAddress(const Memory &memory,
                                                  const StagedRegion &region) {
  size_t last = region.bytes - 1;
  DevicePointer first = memory.addressForKernels(region.source);
  if (!first || memory.addressForKernels(region.source + last) != first + last)
    return std::nullopt;
  return first;
}

/// The address to use in place of a copy, if the kernel also reaches the
/// region's memory directly and a copy would part the two.
static std::optional<DevicePointer>
addressInPlace(Kernel &kernel, const StagedRegion &region,
               std::span<const Footprint> footprints) {
  if (footprints.empty())
    return std::nullopt;
  std::optional<DevicePointer> mapped =
      mappedAddress(kernel.device().memory(), region);
  ByteRange::Wide begin = mapped.value_or(region.source);
  bool isWritten = std::ranges::any_of(region.arrays, [](const auto &array) {
    return array.parameter->mayBeWritten;
  });
  if (std::ranges::none_of(footprints, [&](const Footprint &other) {
        return (isWritten || other.mayBeWritten) && begin < other.bytes.end &&
               other.bytes.begin < begin + region.bytes;
      }))
    return std::nullopt;
  if (!mapped)
    throw Error("partly-mapped-argument"_diag, kernel.info().location,
                concat("the argument for '",
                       region.arrays.front().parameter->name,
                       "' shares memory with a device array, but only a part "
                       "of it is mapped; map all of it, or pass a copy"));
  return mapped;
}

static void copyIn(Streams &streams, const StagedRegion &region,
                   DevicePointer to, StreamHandle stream) {
  if (!region.isRearranged)
    return streams.enqueueCopy(to, region.source, region.bytes, stream);
  // The stream may still be writing the array, if that is pinned.
  streams.finishCopies(stream);
  std::vector<std::byte> image(region.bytes);
  for (const StagedArray &array : region.arrays)
    copyElements(array.staged, addressOf(image) + array.staged.data, array.host,
                 array.host.data);
  streams.enqueueCopy(to, addressOf(image), image.size(), stream);
}

/// Writes the array's own elements only: what lies between them may belong to
/// another thread.
static void copyBack(Streams &streams, const ArrayView &host,
                     const ArrayView &staged, StreamHandle stream) {
  ByteRange range = staged.byteRange();
  auto first = uint64_t(range.begin);
  auto bytes = size_t(range.end - range.begin);
  if (host.hasLayout(Layout::C) || host.hasLayout(Layout::Fortran))
    return streams.enqueueCopy(host.data, first, bytes, stream);
  std::vector<std::byte> copy(bytes);
  streams.enqueueCopy(addressOf(copy), first, bytes, stream);
  streams.finishCopies(stream);
  copyElements(host, host.data, staged,
               addressOf(copy) + (staged.data - first));
}

static void pointAt(std::span<Argument> arguments, const StagedRegion &region,
                    DevicePointer base) {
  for (const StagedArray &array : region.arrays) {
    auto &view = std::get<ArrayView>(arguments[array.index]);
    view = array.staged;
    view.data += base;
  }
}

/// Gives the regions to copy, and the bytes of a buffer for them all. Points
/// the other arrays at their mapped memory.
static std::pair<std::vector<PlacedRegion>, size_t>
planCopies(Kernel &kernel, std::span<Argument> arguments,
           std::span<const size_t> onHost) {
  const KernelInfo &info = kernel.info();
  checkArgumentCount(info, arguments.size());

  std::vector<StagedArray> arrays;
  for (size_t index : onHost)
    if (auto &array = std::get<ArrayView>(arguments[index]); !array.isEmpty())
      arrays.push_back({index, &info.parameters[index], array, {}});
  std::vector<Footprint> footprints = footprintsOf(info, arguments, onHost);

  constexpr size_t alignment = 256;
  std::vector<PlacedRegion> copies;
  size_t size = 0;
  for (StagedRegion &whole : findRegions(std::move(arrays))) {
    if (auto address = addressInPlace(kernel, whole, footprints)) {
      pointAt(arguments, whole, *address);
      continue;
    }
    for (StagedRegion &region : arrange(std::move(whole))) {
      size_t offset = llvm::alignTo(size, alignment) + region.skew;
      size = offset + region.bytes;
      copies.push_back({std::move(region), offset});
    }
  }
  return {std::move(copies), size};
}

std::vector<Argument> kjit::asIfStaged(Kernel &kernel,
                                       std::vector<Argument> arguments,
                                       std::span<const size_t> onHost) {
  constexpr DevicePointer beyondAllMemory = DevicePointer(1) << 60;
  for (const auto &[region, offset] :
       planCopies(kernel, arguments, onHost).first)
    pointAt(arguments, region, beyondAllMemory + offset);
  return arguments;
}

void kjit::launchWithHostArrays(Kernel &kernel, const LaunchConfig &config,
                                std::vector<Argument> arguments,
                                std::span<const size_t> onHost) {
  Device &device = kernel.device();
  Streams &streams = device.streams();
  const KernelInfo &info = kernel.info();
  StreamHandle stream = config.stream;
  if (streams.isCapturing(stream))
    throw Error("host-array-in-capture"_diag, info.location,
                concat("a launch of '", info.name,
                       "' with an array of the host waits, so no graph can "
                       "capture it; copy the array to the device first"));
  auto [copies, size] = planCopies(kernel, arguments, onHost);
  Buffer buffer = device.memory().borrowScratch(size);
  for (const auto &[region, offset] : copies)
    pointAt(arguments, region, buffer.data() + offset);

  PreparedLaunch prepared = kernel.prepare(config, arguments);
  for (const auto &[region, offset] : copies)
    copyIn(streams, region, buffer.data() + offset, stream);
  auto finish = [&] {
    for (const PlacedRegion &copy : copies)
      for (const StagedArray &array : copy.region.arrays)
        if (array.parameter->mayBeWritten)
          copyBack(streams, array.host,
                   std::get<ArrayView>(arguments[array.index]), stream);
    streams.finishCopies(stream);
    device.memory().returnScratch(std::move(buffer));
  };
  try {
    prepared.launch();
    streams.synchronize(stream);
  } catch (const KernelError &) {
    finish();
    throw;
  } catch (...) {
    // An interrupt has ended the launch. A GPU's other failures leave nothing.
    if (device.kind() == DeviceKind::Cpu)
      finish();
    throw;
  }
  finish();
}
