#include "kjit/Host/Core/Array.h"
#include "kjit/Host/Core/Launch.h"
#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"

using namespace kjit;

std::ostream &kjit::operator<<(std::ostream &out, const Dim3 &dim) {
  return out << "(" << dim.x << ", " << dim.y << ", " << dim.z << ")";
}

static void checkAxes(std::string_view what, const Dim3 &size,
                      const Dim3 &limit, const Location &kernel) {
  for (size_t axis = 0; axis < 3; ++axis) {
    int64_t value = size.axes()[axis];
    int64_t most = limit.axes()[axis];
    if (value < 1 || value > most)
      throw Error("launch-size"_diag, kernel,
                  concat("the ", what, "'s ", "xyz"[axis], " size is ", value,
                         ", but it must be from 1 to ", most));
  }
}

void kjit::checkLaunch(const LaunchConfig &config, const LaunchLimits &limits,
                       const Location &kernel) {
  if (!config.grid.isWithin(LaunchLimits::grid))
    checkAxes("grid", config.grid, LaunchLimits::grid, kernel);
  if (!config.block.isWithin(LaunchLimits::block))
    checkAxes("block", config.block, LaunchLimits::block, kernel);

  int64_t threads = config.block.x * config.block.y * config.block.z;
  if (threads > limits.threads)
    throw Error("too-many-threads"_diag, kernel,
                concat("a block of ", config.block, " has ", threads,
                       " threads, but the limit is ", limits.threads,
                       limits.threads < LaunchLimits::threadsOnAnyDevice
                           ? " with this kernel's registers and launch bounds"
                           : "",
                       "; use more and smaller blocks"));

  if (config.sharedBytes < 0)
    throw Error("shared-memory-size"_diag, kernel,
                concat("the launch asks for ", config.sharedBytes,
                       " bytes of shared memory, but it must be 0 or more"));
  if (config.sharedBytes > limits.sharedBytes - limits.staticSharedBytes)
    throw Error("shared-memory-size"_diag, kernel,
                concat("a block needs ", limits.staticSharedBytes,
                       " static and ", config.sharedBytes,
                       " dynamic bytes of shared memory, but the limit is ",
                       limits.sharedBytes, " in all"));
}

void kjit::checkCooperativeLaunch(const LaunchConfig &config,
                                  int64_t residentBlocks,
                                  const Location &kernel) {
  if (config.grid.volume() > residentBlocks)
    throw Error("cooperative-grid-too-large"_diag, kernel,
                concat("a cooperative kernel needs its ", config.grid.volume(),
                       " blocks alive at once, but this device holds ",
                       residentBlocks,
                       " of that size; launch fewer, and loop over the data"));
}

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
