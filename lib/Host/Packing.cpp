#include "kjit/Host/Launch.h"

#include <bit>
#include <cstring>

using namespace kjit;

static_assert(std::endian::native == std::endian::little,
              "a slot's address must also be that of its low bytes");

uint64_t kjit::packScalar(const Scalar &value) { return value.bits(); }

Scalar kjit::loadScalar(ScalarType type, const void *address) {
  auto load = [&](auto value) {
    std::memcpy(&value, address, type.bytes);
    return value;
  };
  if (!type.isInexact() || type.isHalf())
    return Scalar::ofBits(type, load(uint64_t(0)));
  if (type.part() == dtype::float32) {
    auto [real, imag] = load(std::array<float, 2>{});
    return Scalar::ofFloat(type, real, imag);
  }
  auto [real, imag] = load(std::array<double, 2>{});
  return Scalar::ofFloat(type, real, imag);
}

size_t kjit::countSlots(const ParameterType &type) {
  constexpr size_t beforeShape = 5;
  if (type.rank)
    return beforeShape + 2 * *type.rank;
  return type.element.isComplex() ? 2 : 1;
}

static void append(std::vector<uint64_t> &slots, const Scalar &value) {
  slots.push_back(packScalar(value));
  if (value.type().isComplex())
    slots.push_back(Scalar::ofFloat(value.type().part(), value.imag()).bits());
}

static void append(std::vector<uint64_t> &slots, const ArrayView &array) {
  if (array.isRecord)
    return slots.push_back(array.data);
  constexpr uint64_t noMemInfo = 0;
  constexpr uint64_t noParent = 0;
  uint64_t items = 1;
  for (int64_t extent : array.shape)
    items *= extent;
  slots.insert(slots.end(), {noMemInfo, noParent, items,
                             uint64_t(array.itemBytes()), array.data});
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
