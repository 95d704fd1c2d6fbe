#include "kjit/Host/Core/Array.h"
#include "kjit/Host/Launch/Parameters.h"
#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"

using namespace kjit;

static bool fits(const Argument &argument, const ParameterType &type) {
  const auto *array = std::get_if<ArrayView>(&argument);
  if (array)
    return array->hasType(type);
  ScalarType given = std::get<Scalar>(argument).type();
  return isPointer(type) ? given == dtype::uint64
                         : type == ParameterType{given};
}

static void checkArgument(const KernelInfo &kernel,
                          const KernelInfo::Parameter &parameter,
                          const Argument &argument) {
  auto fail = [&](DiagnosticName name, const auto &...cause) {
    throw Error(name, kernel.location,
                concat("the argument for '", parameter.name, "' of '",
                       kernel.name, "' ", cause...));
  };
  const auto *array = std::get_if<ArrayView>(&argument);
  if (array &&
      (array->strides.size() != array->shape.size() ||
       !HostArray::bytesFor(array->element, array->shape, array->record)))
    fail("malformed-argument"_diag, "has the shape (", join(array->shape),
         ") and the strides (", join(array->strides),
         "), which no array can have");
  if (!fits(argument, parameter.type))
    fail("launch-argument-type"_diag, "is ", typeOf(argument),
         ", but the kernel takes ", parameter.type);
  // A GPU answers a misaligned access by ending the whole context.
  if (array && !array->isAligned())
    fail("misaligned-argument"_diag, "is misaligned: the address and strides ",
         "of a ", array->record ? "record" : array->element.name(),
         " array must be multiples of ",
         itemAlignment(array->element, array->record), "; pass a copy");
  if (array || !isPointer(parameter.type))
    return;
  for (const Compound::Field &target : parameter.type.compound->fields)
    if (unsigned wanted =
            itemAlignment(target.type.element, target.type.compound);
        std::get<Scalar>(argument).asUnsigned() % wanted != 0)
      fail("misaligned-argument"_diag, "is misaligned: a ", parameter.type,
           " must be a multiple of ", wanted);
}

void kjit::checkArgumentCount(const KernelInfo &kernel, size_t count) {
  if (count != kernel.parameters.size())
    throw Error("launch-argument-count"_diag, kernel.location,
                concat("'", kernel.name, "' takes ",
                       counted(kernel.parameters.size(), "argument"),
                       ", but the launch gives ", count));
}

void kjit::checkArguments(const KernelInfo &kernel,
                          std::span<const Argument> arguments) {
  checkArgumentCount(kernel, arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i)
    checkArgument(kernel, kernel.parameters[i], arguments[i]);
}
