#include "StagedLayout.h"

#include "kjit/Host/Launch/Staging.h"

#include "llvm/ADT/IntEqClasses.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <numeric>

using namespace kjit;

static int64_t lowestByte(const ArrayView &array) {
  return int64_t(array.byteRange().begin);
}

static int64_t alignmentOf(const ArrayView &array) {
  return itemAlignment(array.element, array.record);
}

/// The axes along which the address changes, by the size of their strides.
static std::vector<size_t> movingAxes(const ArrayView &array) {
  std::vector<size_t> axes;
  for (size_t axis = 0; axis < array.shape.size(); ++axis)
    if (array.shape[axis] > 1 && array.strides[axis])
      axes.push_back(axis);
  std::ranges::sort(axes, {},
                    [&](size_t axis) { return std::abs(array.strides[axis]); });
  return axes;
}

/// Starts the region at the lowest byte of its staged arrays, whose addresses
/// have the alignment that they are to get.
static void fit(StagedRegion &region) {
  constexpr int64_t widestAlignment = 16;
  int64_t begin = INT64_MAX;
  int64_t end = INT64_MIN;
  for (const StagedArray &array : region.arrays) {
    ByteRange range = array.staged.byteRange();
    // An address before the array that set the alignment is negative.
    begin = std::min(begin, int64_t(range.begin));
    end = std::max(end, int64_t(range.end));
  }
  for (StagedArray &array : region.arrays)
    array.staged.data -= begin;
  region.bytes = end - begin;
  region.skew = llvm::mod(begin, widestAlignment);
}

static StagedRegion regionOf(std::vector<StagedArray> arrays) {
  StagedRegion region{.arrays = std::move(arrays), .source = UINT64_MAX};
  for (StagedArray &array : region.arrays) {
    array.staged = array.host;
    region.source = std::min<uint64_t>(region.source, lowestByte(array.host));
  }
  fit(region);
  return region;
}

std::vector<StagedRegion> kjit::findRegions(std::vector<StagedArray> arrays) {
  std::ranges::sort(arrays, {}, [](const StagedArray &array) {
    return lowestByte(array.host);
  });
  std::vector<StagedRegion> regions;
  for (auto first = arrays.begin(); first != arrays.end();) {
    auto last = first;
    ByteRange::Wide end = first->host.byteRange().end;
    for (; last != arrays.end() && lowestByte(last->host) < end; ++last)
      end = std::max(end, last->host.byteRange().end);
    regions.push_back(regionOf(
        {std::make_move_iterator(first), std::make_move_iterator(last)}));
    first = last;
  }
  return regions;
}

std::vector<int64_t> kjit::packedStrides(const ArrayView &array) {
  std::vector<int64_t> strides = array.strides;
  int64_t bytes = array.itemBytes();
  for (size_t axis = array.shape.size(); axis-- > 0;)
    if (strides[axis])
      strides[axis] = std::exchange(bytes, bytes * array.shape[axis]);
  return strides;
}

/// Gives packed strides to a lone array that has gaps.
static bool pack(StagedRegion &region) {
  StagedArray &array = region.arrays.front();
  if (region.arrays.size() > 1 || array.parameter->stridesMatter)
    return false;
  const ArrayView &host = array.host;
  int64_t reach = host.itemBytes();
  for (size_t axis : movingAxes(host)) {
    int64_t step = std::abs(host.strides[axis]);
    if (step < reach) // Its elements may overlap each other.
      return false;
    reach += step * (host.shape[axis] - 1);
  }
  ArrayView packed = host;
  packed.data = 0;
  packed.strides = packedStrides(host);
  if (packed.byteRange().end == reach)
    return false;
  array.staged = std::move(packed);
  region.isRearranged = true;
  fit(region);
  return true;
}

/// The array, if memory is records of `period` bytes from `origin` on, and each
/// grows to `padded` bytes. None unless that leaves it a view of its own kind.
static std::optional<ArrayView> padRecords(const ArrayView &array,
                                           int64_t origin, int64_t period,
                                           int64_t padded) {
  ArrayView result = array;
  result.data -= origin;
  if (!period)
    return result;
  auto offset = int64_t(result.data);
  int64_t within = llvm::mod(offset, period);
  result.data = (offset - within) / period * padded + within;
  int64_t begin = within;
  int64_t end = within + array.itemBytes();
  for (size_t axis : movingAxes(array)) {
    int64_t stride = array.strides[axis];
    if (stride % period == 0)
      result.strides[axis] = stride / period * padded;
    else
      (stride < 0 ? begin : end) += stride * (array.shape[axis] - 1);
  }
  if (begin < 0 || end > period || typeOf(result) != typeOf(array))
    return std::nullopt;
  return result;
}

/// Moves the arrays together until all are aligned, and pads records of
/// `period` bytes unless that is 0. Both keep which elements are the same.
static bool alignWith(StagedRegion &region, int64_t period) {
  int64_t widest = 1;
  for (const StagedArray &array : region.arrays)
    widest = std::max(widest, alignmentOf(array.host));
  auto padded = int64_t(llvm::alignTo(period, widest));
  for (const StagedArray &anchor : region.arrays) {
    std::vector<ArrayView> views;
    for (const StagedArray &array : region.arrays)
      if (std::optional<ArrayView> view =
              padRecords(array.host, lowestByte(anchor.host), period, padded);
          view && view->isAligned())
        views.push_back(std::move(*view));
    if (views.size() < region.arrays.size())
      continue;
    for (size_t i = 0; i < views.size(); ++i)
      region.arrays[i].staged = std::move(views[i]);
    region.isRearranged = period != 0;
    fit(region);
    return true;
  }
  return false;
}

/// An aligned stride may stay within a record, or step over several.
static bool align(StagedRegion &region) {
  int64_t ofMisaligned = 0;
  int64_t ofAll = 0;
  for (const StagedArray &array : region.arrays)
    for (size_t axis : movingAxes(array.host)) {
      int64_t stride = array.host.strides[axis];
      ofAll = std::gcd(ofAll, stride);
      if (stride % alignmentOf(array.host))
        ofMisaligned = std::gcd(ofMisaligned, stride);
    }
  return alignWith(region, ofMisaligned) ||
         (ofMisaligned && alignWith(region, ofAll));
}

/// Calls `visit` with the offset of each element in its region.
template <typename Visit>
static void forEachElement(const ArrayView &array, int64_t offset, size_t axis,
                           const Visit &visit) {
  if (axis == array.shape.size())
    return visit(offset);
  for (int64_t i = 0; i < (array.strides[axis] ? array.shape[axis] : 1); ++i)
    forEachElement(array, offset + i * array.strides[axis], axis + 1, visit);
}

/// Parts the arrays of which none can write a byte of another, such as the
/// fields of an array of records.
static std::vector<StagedRegion> separate(StagedRegion region) {
  std::vector<StagedArray> &arrays = region.arrays;
  auto forEachByte = [](const ArrayView &array, const auto &visit) {
    forEachElement(array, int64_t(array.data), 0, [&](int64_t offset) {
      for (int64_t byte = 0; byte < array.itemBytes(); ++byte)
        visit(offset + byte);
    });
  };
  llvm::IntEqClasses groups(arrays.size());
  for (size_t writer = 0; writer < arrays.size() && arrays.size() > 1;
       ++writer) {
    if (!arrays[writer].parameter->mayBeWritten)
      continue;
    std::vector<bool> isWritten(region.bytes);
    forEachByte(arrays[writer].staged,
                [&](int64_t byte) { isWritten[byte] = true; });
    for (size_t other = 0; other < arrays.size(); ++other) {
      bool meets = false;
      if (other != writer)
        forEachByte(arrays[other].staged,
                    [&](int64_t byte) { meets |= isWritten[byte]; });
      if (meets)
        groups.join(writer, other);
    }
  }
  groups.compress();
  std::vector<std::vector<StagedArray>> parts(groups.getNumClasses());
  for (size_t i = 0; i < arrays.size(); ++i)
    parts[groups[i]].push_back(std::move(arrays[i]));
  std::vector<StagedRegion> regions;
  regions.reserve(parts.size());
  for (std::vector<StagedArray> &part : parts)
    regions.push_back(regionOf(std::move(part)));
  return regions;
}

std::vector<StagedRegion> kjit::arrange(StagedRegion region) {
  auto tidy = [](StagedRegion &each) { return pack(each) || align(each); };
  std::vector<StagedRegion> regions;
  if (tidy(region))
    regions.push_back(std::move(region));
  else
    std::ranges::for_each(regions = separate(std::move(region)), tidy);
  return regions;
}
