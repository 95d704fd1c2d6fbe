#include "kjit/Host/Launch.h"

#include <bit>

using namespace kjit;

static_assert(std::endian::native == std::endian::little,
              "a slot's address must also be that of its low bytes");

static uint64_t packFloat(ScalarType type, double value) {
  return type == dtype::float32 ? std::bit_cast<uint32_t>(float(value))
                                : std::bit_cast<uint64_t>(value);
}

uint64_t kjit::packScalar(const Scalar &value) {
  return value.type().isIntegerOrBool()
             ? value.asUnsigned()
             : packFloat(value.type().part(), value.real());
}

static void append(std::vector<uint64_t> &slots, const Scalar &value) {
  slots.push_back(packScalar(value));
  if (value.type().isComplex())
    slots.push_back(packFloat(value.type().part(), value.imag()));
}

static void append(std::vector<uint64_t> &slots, const ArrayView &array) {
  constexpr uint64_t noMemInfo = 0;
  constexpr uint64_t noParent = 0;
  uint64_t items = 1;
  for (int64_t extent : array.shape)
    items *= extent;
  slots.insert(slots.end(),
               {noMemInfo, noParent, items, array.element.bytes, array.data});
  slots.insert(slots.end(), array.shape.begin(), array.shape.end());
  slots.insert(slots.end(), array.strides.begin(), array.strides.end());
}

std::vector<uint64_t> kjit::packArguments(std::span<const Argument> arguments) {
  constexpr size_t slotsOfMatrix = 9;
  std::vector<uint64_t> slots;
  slots.reserve(arguments.size() * slotsOfMatrix);
  for (const Argument &argument : arguments)
    std::visit([&](const auto &value) { append(slots, value); }, argument);
  return slots;
}
