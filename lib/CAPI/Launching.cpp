#include "Boundary.h"

#include "kjit/Host/Array.h"
#include "kjit/Host/Heap.h"
#include "kjit/Host/Kernel.h"
#include "kjit/Host/Overloads.h"
#include "kjit/Support/Text.h"

#include "llvm/ADT/ScopeExit.h"

using namespace kjit;
using namespace kjit::capi;

// NOLINTNEXTLINE(readability-identifier-naming)
struct kjit_function {
  Kernel kernel;
  /// One launch at a time fills these, and so allocates nothing.
  std::vector<Argument> reused;
  std::atomic_flag isInUse;
};

kjit_error *kjit_device_open(const char *kind, kjit_device **device) {
  return create(device, [&] {
    return new kjit_device{
        selectDevice(kind ? parseDeviceRequest(kind) : defaultDeviceRequest())
            .device};
  });
}

kjit_error *kjit_device_open_context(void *context, kjit_device **device) {
  return create(device, [&] {
    if (!context)
      throwNull("context");
    return new kjit_device{openCudaContext(addressOf(context))};
  });
}

const char *kjit_device_name(const kjit_device *device) {
  return device ? device->name.c_str() : "";
}

void *kjit_device_context(const kjit_device *device) {
  if (!device || device->device->kind() != DeviceKind::Cuda)
    return nullptr;
  return reinterpret_cast<void *>(device->device->contextHandle());
}

kjit_error *kjit_device_set_heap_bytes(kjit_device *device, size_t bytes) {
  return guard([&] { KJIT_NEED(device).device->heap().resize(bytes); });
}

kjit_error *kjit_copy(kjit_device *device, void *to, const void *from,
                      size_t bytes, void *stream) {
  return guard([&] {
    if (bytes && (!to || !from))
      throwNull(to ? "from" : "to");
    KJIT_NEED(device).device->enqueueCopy(addressOf(to), addressOf(from), bytes,
                                          addressOf(stream));
  });
}

kjit_error *kjit_wait(kjit_device *device, void *stream) {
  return guard(
      [&] { KJIT_NEED(device).device->synchronizeStream(addressOf(stream)); });
}

void kjit_device_free(kjit_device *device) { delete device; }

kjit_error *kjit_load(kjit_device *device, const kjit_kernel *kernel,
                      kjit_function **function) {
  return create(function, [&] {
    std::unique_ptr<kjit_function> made(
        new kjit_function{{KJIT_NEED(device).device, KJIT_NEED(kernel).code}});
    made->kernel.attributes();
    return made.release();
  });
}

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

static void readArgument(const kjit_argument &argument,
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

kjit_error *kjit_launch(kjit_function *function, const kjit_config *config,
                        const kjit_argument *arguments, size_t count) {
  return guard([&] {
    Kernel &kernel = KJIT_NEED(function).kernel;
    const auto &[grid, block, sharedBytes, stream] = KJIT_NEED(config);
    checkArgumentCount(kernel.info(), count);

    bool reuses = !function->isInUse.test_and_set(std::memory_order_acquire);
    llvm::scope_exit release([&] {
      if (reuses)
        function->isInUse.clear(std::memory_order_release);
    });
    std::vector<Argument> own;
    std::vector<Argument> &values = reuses ? function->reused : own;
    values.resize(count);
    for (size_t index = 0; index < count; ++index)
      readArgument((&KJIT_NEED(arguments))[index],
                   kernel.info().parameters[index].type, values[index]);
    kernel.launch({{grid[0], grid[1], grid[2]},
                   {block[0], block[1], block[2]},
                   sharedBytes,
                   addressOf(stream)},
                  values);
  });
}

size_t kjit_function_variants(const kjit_function *function) {
  return function ? function->kernel.variantCount() : 0;
}

void kjit_function_free(kjit_function *function) { delete function; }
