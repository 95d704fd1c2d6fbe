#include "kjit/Host/Staging.h"

#include "kjit/Support/Text.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <cstring>

using namespace kjit;

namespace {
struct StagedArray {
  size_t index;
  ArrayView host;
};

/// Bytes of the host that go to the device in one copy.
struct Region {
  uint64_t begin;
  uint64_t end;
  std::vector<StagedArray> arrays;
  /// The elements of a lone array with gaps, which travel without the gaps.
  std::vector<std::byte> packed;
  /// In the device's buffer.
  size_t offset = 0;

  size_t size() const { return packed.empty() ? end - begin : packed.size(); }
  uint64_t source() const {
    return packed.empty() ? begin : reinterpret_cast<uint64_t>(packed.data());
  }
};
} // namespace

static bool isContiguous(const ArrayView &array) {
  return array.hasLayout(Layout::C) || array.hasLayout(Layout::Fortran);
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
  for (int64_t i = 0; i < to.shape[axis]; ++i)
    copyElements(to, target + i * to.strides[axis], from,
                 source + i * from.strides[axis], axis + 1);
}

static std::vector<Region> findRegions(std::span<const Argument> arguments,
                                       std::span<const size_t> onHost) {
  std::vector<Region> single;
  for (size_t index : onHost) {
    const auto &array = std::get<ArrayView>(arguments[index]);
    if (array.isEmpty())
      continue;
    ByteRange range = array.byteRange();
    single.push_back(
        {uint64_t(range.begin), uint64_t(range.end), {{index, array}}});
  }
  std::ranges::sort(single, {}, &Region::begin);

  std::vector<Region> merged;
  for (Region &region : single) {
    if (merged.empty() || merged.back().end <= region.begin) {
      merged.push_back(std::move(region));
      continue;
    }
    merged.back().end = std::max(merged.back().end, region.end);
    merged.back().arrays.push_back(std::move(region.arrays.front()));
  }
  return merged;
}

static ArrayView packedLike(const ArrayView &array, uint64_t data) {
  return ArrayView::contiguous(data, array.element, array.shape, Layout::C,
                               array.record);
}

static void packIfSmaller(Region &region) {
  const ArrayView &array = region.arrays.front().host;
  ArrayView packed = packedLike(array, 0);
  auto bytes = packed.byteRange().end;
  if (region.arrays.size() > 1 || bytes >= region.size())
    return;
  region.packed.resize(size_t(bytes));
  copyElements(packed, region.source(), array, array.data);
}

/// Returns the size of the buffer that holds them all.
static size_t place(std::span<Region> regions) {
  constexpr size_t alignment = 256;
  constexpr size_t widestElement = 16;
  size_t size = 0;
  for (Region &region : regions) {
    packIfSmaller(region);
    // Views of different types each keep the alignment that they have.
    region.offset =
        llvm::alignTo(size, alignment) +
        (region.arrays.size() > 1 ? region.begin % widestElement : 0);
    size = region.offset + region.size();
  }
  return size;
}

/// Writes the array's own elements only: what lies between them may belong to
/// another thread.
static void copyBack(Device &device, const ArrayView &host,
                     const ArrayView &staged, StreamHandle stream) {
  ByteRange range = staged.byteRange();
  auto first = uint64_t(range.begin);
  auto bytes = size_t(range.end - range.begin);
  if (isContiguous(host))
    return device.enqueueCopy(host.data, first, bytes, stream);
  std::vector<std::byte> copy(bytes);
  auto address = reinterpret_cast<uint64_t>(copy.data());
  device.enqueueCopy(address, first, bytes, stream);
  device.synchronizeStream(stream);
  copyElements(host, host.data, staged, address + (staged.data - first));
}

void kjit::launchWithHostArrays(Kernel &kernel, const LaunchConfig &config,
                                std::vector<Argument> arguments,
                                std::span<const size_t> onHost) {
  Device &device = kernel.device();
  const KernelInfo &info = kernel.info();
  StreamHandle stream = config.stream;
  if (device.isCapturing(stream))
    throw Error("host-array-in-capture"_diag, info.location,
                concat("a launch of '", info.name,
                       "' with an array of the host waits, so no graph can "
                       "capture it; copy the array to the device first"));

  std::vector<Region> regions = findRegions(arguments, onHost);
  Buffer buffer = device.borrowScratch(place(regions));
  for (const Region &region : regions) {
    DevicePointer base = buffer.data() + region.offset;
    for (const auto &[index, host] : region.arrays) {
      auto &staged = std::get<ArrayView>(arguments[index]);
      if (region.packed.empty())
        staged.data = base + (host.data - region.begin);
      else
        staged = packedLike(host, base);
    }
  }

  PreparedLaunch prepared = kernel.prepare(config, arguments);
  for (const Region &region : regions)
    device.enqueueCopy(buffer.data() + region.offset, region.source(),
                       region.size(), stream);
  prepared.launch();
  device.synchronizeStream(stream);
  for (const Region &region : regions)
    for (const auto &[index, host] : region.arrays)
      if (info.parameters[index].mayBeWritten)
        copyBack(device, host, std::get<ArrayView>(arguments[index]), stream);
  device.synchronizeStream(stream);
  device.returnScratch(std::move(buffer));
}
