#include "Boundary.h"
#include "Launcher.h"

#include "kjit/Host/Core/Array.h"
#include "kjit/Host/Launch/Overloads.h"
#include "kjit/Support/Text.h"

using namespace kjit;
using namespace kjit::capi;

/// A number, a pointer or a record.
static Argument readItem(const kjit_argument &argument, ScalarType element,
                         const ParameterType &wanted) {
  bool isCompound = argument.type == KJIT_OTHER && wanted.compound;
  if (isCompound && isPointer(wanted))
    return Scalar::ofInteger(dtype::uint64, int64_t(addressOf(argument.data)));
  if (!argument.data)
    throwNull(isCompound ? "a record's data" : "a number's data");
  if (isCompound)
    return ArrayView{.data = addressOf(argument.data),
                     .element = element,
                     .record = wanted.compound,
                     .isRecord = true};
  Scalar number = loadScalar(element, argument.data);
  // What does not fit is left for the launch to refuse.
  return element == wanted.element
             ? number
             : convert(number, wanted.element).value_or(number);
}

static void readArray(const kjit_argument &argument, ScalarType element,
                      const ParameterType &wanted, ArrayView &array) {
  if (argument.rank < 0 || unsigned(argument.rank) > HostArray::maxRank)
    throw Error("bad-c-argument"_diag,
                concat("a rank is KJIT_SCALAR, or from 0 to ",
                       HostArray::maxRank, ", not ", argument.rank));
  if (argument.rank && !argument.shape)
    throwNull("an array's shape");
  array.data = addressOf(argument.data);
  array.element = element;
  array.isRecord = false;
  if (argument.type == KJIT_OTHER && !isPointer(wanted))
    array.record = wanted.compound;
  else
    array.record = {};
  array.shape.assign(argument.shape, argument.shape + argument.rank);
  if (argument.strides)
    array.strides.assign(argument.strides, argument.strides + argument.rank);
  else
    array.makeContiguous();
  if (!array.data && !array.isEmpty())
    throwNull("an array's data");
}

void capi::readArgument(const kjit_argument &argument,
                        const ParameterType &wanted, Argument &value) {
  ScalarType element = toScalarType(argument.type).value_or(wanted.element);
  if (argument.rank == KJIT_SCALAR) {
    value = readItem(argument, element, wanted);
    return;
  }
  auto *array = std::get_if<ArrayView>(&value);
  readArray(argument, element, wanted,
            array ? *array : value.emplace<ArrayView>());
}
