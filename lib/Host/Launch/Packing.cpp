#include "kjit/ABI/ArraySlots.h"
#include "kjit/Host/Launch/Parameters.h"

#include <bit>
#include <cassert>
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
  if (type.rank)
    return ArraySlots{*type.rank}.count();
  return type.element.isComplex() ? 2 : 1;
}

static uint64_t *pack(const Scalar &value, uint64_t *slot) {
  *slot++ = packScalar(value);
  if (value.type().isComplex())
    *slot++ = Scalar::ofFloat(value.type().part(), value.imag()).bits();
  return slot;
}

static uint64_t *pack(const ArrayView &array, uint64_t *slot) {
  if (array.isRecord) {
    *slot++ = array.data;
    return slot;
  }
  ArraySlots places{array.shape.size()};
  uint64_t items = 1;
  for (size_t axis = 0; axis < places.rank; ++axis) {
    items *= array.shape[axis];
    slot[places.extent(axis)] = array.shape[axis];
    slot[places.stride(axis)] = array.strides[axis];
  }
  slot[ArraySlots::memInfo] = slot[ArraySlots::parent] = 0;
  slot[ArraySlots::items] = items;
  slot[ArraySlots::itemBytes] = array.itemBytes();
  slot[ArraySlots::data] = array.data;
  return slot + places.count();
}

void kjit::packArguments(std::span<const Argument> arguments,
                         std::span<uint64_t> slots) {
  uint64_t *next = slots.data();
  for (const Argument &argument : arguments)
    next = std::visit([&](const auto &value) { return pack(value, next); },
                      argument);
  assert(next == slots.data() + slots.size());
}
