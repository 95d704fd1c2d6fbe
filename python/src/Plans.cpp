// Repeats the launch that a ufunc's call came to, for a later call that is the
// same in all that the package looks at when it decides.
//
// That is each array's type, shape, strides and writability, how each two lie
// to each other, and each number's type and the types that hold its value. What
// may change between two such calls, the launch checks as any launch does.

#include "Arrays.h"
#include "Launching.h"
#include "Traversal.h"

#include "kjit/Host/Launch/Overloads.h"

#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <bit>

using namespace kjit;
using namespace kjit::python;

namespace {

/// An array on a device, or else a number.
struct Operand {
  nb::object object;
  const ArrayDescription *ours = nullptr;
  std::optional<ArrayDescription> lent;
  Scalar number;
  bool isWeak = false;

  const ArrayDescription *array() const { return lent ? &*lent : ours; }
};

struct Plan {
  std::array<nb::handle, 3> references() const {
    return {kernel, makers, attributes};
  }

  nb::object kernel;
  LaunchConfig config;
  /// The first stand for the operands, and take their addresses and values.
  std::vector<Argument> arguments;
  /// For a call without outputs: each takes the stream, and allocates one.
  nb::tuple makers;
  /// For a call with outputs: those of a device array that views each.
  nb::tuple attributes;
};

/// The plans of one ufunc. The GIL guards it.
class Plans {
public:
  Plans(size_t numInputs, size_t numOutputs,
        const std::vector<std::string> &typeStrings, nb::object arrayClass,
        nb::object viewOf)
      : numInputs(numInputs), numOutputs(numOutputs),
        arrayClass(std::move(arrayClass)), viewOf(std::move(viewOf)),
        numPyScalar(nb::module_::import_("numpy").attr("generic")) {
    for (const std::string &text : typeStrings)
      if (std::optional<ScalarType> type = ScalarType::fromTypeString(text))
        numberTypes.push_back(*type);
  }

  /// The call's result, or `NotImplemented` if it has no plan.
  nb::object repeat(const nb::tuple &args, nb::handle out, nb::handle stream);
  void remember(const nb::tuple &objects, nb::object kernel, nb::handle grid,
                nb::handle block, const nb::tuple &arguments, nb::tuple makers,
                nb::tuple attributes);

  std::array<nb::handle, 4> references() const {
    return {known, arrayClass, viewOf, numPyScalar};
  }

  nb::dict known;

private:
  static constexpr size_t mostPlans = 256;

  bool readNumber(Operand &operand) const;
  /// False for what no plan takes.
  bool add(std::vector<Operand> &operands, nb::handle object) const;
  bool addAll(std::vector<Operand> &operands, nb::handle tuple) const {
    for (nb::handle object : nb::borrow<nb::tuple>(tuple))
      if (!add(operands, object))
        return false;
    return true;
  }
  nb::bytes keyOf(std::span<const Operand> operands) const;
  /// As in numba-cuda, it is our view of another library's array.
  nb::object resultOf(const Plan &plan, const Operand &output,
                      size_t index) const;

  size_t numInputs;
  size_t numOutputs;
  /// Those that the choice of a signature may try a number's value in.
  std::vector<ScalarType> numberTypes;
  nb::object arrayClass;
  /// Gives our view of any object that is on a device, and else None.
  nb::object viewOf;
  nb::object numPyScalar;
};

} // namespace

bool Plans::readNumber(Operand &operand) const {
  PyObject *object = operand.object.ptr();
  int overflow = 0;
  operand.isWeak = true;
  if (PyFloat_CheckExact(object)) {
    operand.number = Scalar::ofFloat(dtype::float64, PyFloat_AsDouble(object));
  } else if (PyLong_CheckExact(object)) {
    operand.number =
        Scalar::ofInt64(PyLong_AsLongLongAndOverflow(object, &overflow));
  } else if (PyBool_Check(object)) {
    operand.number = Scalar::ofBool(object == Py_True);
  } else if (PyComplex_CheckExact(object)) {
    operand.number =
        Scalar::ofFloat(dtype::complex128, PyComplex_RealAsDouble(object),
                        PyComplex_ImagAsDouble(object));
  } else if (PyObject_TypeCheck(
                 object, reinterpret_cast<PyTypeObject *>(numPyScalar.ptr()))) {
    nb::object holder;
    ArrayDescription scalar = readNumPy(object, holder);
    if (!scalar.hasElement)
      return false;
    operand.number = loadScalar(scalar.view.element,
                                reinterpret_cast<void *>(scalar.view.data));
    operand.isWeak = false;
  } else {
    return false;
  }
  return !overflow;
}

bool Plans::add(std::vector<Operand> &operands, nb::handle object) const {
  bool isInput = operands.size() < numInputs;
  Operand &operand = operands.emplace_back();
  operand.object = nb::borrow(object);
  if (!isInput && !asOurs(object)) {
    operand.lent = readLibraryArray(object);
    // The view of any other has a stream of its own to keep alive.
    if (!operand.lent || !operand.lent->loan.library ||
        !operand.lent->loan.library->hasStreamOfThread()) {
      operand.lent.reset();
      operand.object = viewOf(object);
    }
  }

  if ((operand.ours = asOurs(operand.object))) {
    operand.ours->loan.checkHolds(operand.ours->view);
  } else if (isInput) {
    if (readNumber(operand))
      return true;
    nb::object interface;
    operand.lent = readLentArray(object, interface);
  }
  const ArrayDescription *array = operand.array();
  return array && array->hasElement && !array->isOnHost;
}

nb::bytes Plans::keyOf(std::span<const Operand> operands) const {
  enum Tag : uint8_t { Weak, Strong, Writable, ReadOnly };
  enum Place : uint8_t { Apart, SameStart, Overlapping };
  std::vector<int64_t> key;
  key.reserve(64);
  std::vector<std::pair<DevicePointer, ByteRange>> earlier;
  earlier.reserve(operands.size());
  for (const Operand &operand : operands) {
    const ArrayDescription *array = operand.array();
    if (!array) {
      key.push_back(operand.isWeak ? Weak : Strong);
      key.push_back(std::bit_cast<int32_t>(operand.number.type()));
      for (ScalarType type : numberTypes)
        key.push_back(fitsExactly(operand.number, type) +
                      2 * convert(operand.number, type).has_value());
      continue;
    }
    const ArrayView &view = array->view;
    key.push_back(array->isReadOnly ? ReadOnly : Writable);
    key.push_back(std::bit_cast<int32_t>(view.element));
    key.push_back(int64_t(view.shape.size()));
    key.insert(key.end(), view.shape.begin(), view.shape.end());
    key.insert(key.end(), view.strides.begin(), view.strides.end());
    ByteRange range = view.byteRange();
    for (const auto &[data, other] : earlier) {
      bool overlaps = other.begin < range.end && range.begin < other.end;
      key.push_back(data == view.data ? SameStart
                    : overlaps        ? Overlapping
                                      : Apart);
    }
    earlier.emplace_back(view.data, range);
  }
  return nb::bytes(key.data(), key.size() * sizeof(int64_t));
}

static void launch(const Plan &plan, std::span<const Operand> operands,
                   StreamHandle stream) {
  std::vector<Argument> values = plan.arguments;
  std::vector<PyObject *> objects(operands.size());
  for (size_t index = 0; index < operands.size(); ++index) {
    const Operand &operand = operands[index];
    objects[index] = operand.object.ptr();
    if (auto *number = std::get_if<Scalar>(&values[index]))
      *number = operand.number.cast(number->type());
    else
      std::get<ArrayView>(values[index]).data = operand.array()->view.data;
  }
  LaunchArguments arguments(objects, std::move(values));
  for (size_t index = 0; index < operands.size(); ++index)
    if (const ArrayDescription *array = operands[index].array())
      arguments.noteArray(index, *array);
  LaunchConfig config = plan.config;
  config.stream = stream;
  launchThrough(plan.kernel, config, arguments);
}

nb::object Plans::resultOf(const Plan &plan, const Operand &output,
                           size_t index) const {
  if (output.ours)
    return output.object;
  std::shared_ptr<Device> device = currentDevice();
  nb::object view = nb::inst_alloc(arrayClass);
  auto *array =
      new (nb::inst_ptr<ArrayDescription>(view)) ArrayDescription(*output.lent);
  array->home = device.get();
  nb::inst_mark_ready(view);
  static PyObject *name = PyUnicode_InternFromString("_origin");
  auto attributes =
      nb::steal<nb::dict>(PyObject_GenericGetDict(view.ptr(), nullptr));
  if (!attributes.is_valid())
    throw nb::python_error();
  attributes.update(plan.attributes[index]);
  attributes[name] = nb::make_tuple(device, output.object);
  return view;
}

nb::object Plans::repeat(const nb::tuple &args, nb::handle out,
                         nb::handle stream) {
  bool isTuple = PyTuple_CheckExact(out.ptr());
  size_t count = args.size() + (isTuple ? nb::len(out) : !out.is_none());
  bool isWellFormed =
      out.is_none() ? count == numInputs || count == numInputs + numOutputs
                    : args.size() == numInputs && numOutputs &&
                          count == numInputs + numOutputs;
  std::vector<Operand> operands;
  operands.reserve(numInputs + numOutputs);
  if (!isWellFormed || !addAll(operands, args) ||
      !(isTuple ? addAll(operands, out) : out.is_none() || add(operands, out)))
    return nb::not_implemented();
  // It is held, since another thread may drop it while this one waits.
  nb::object found = known.get(keyOf(operands), nb::none());
  if (found.is_none())
    return nb::not_implemented();

  const Plan &plan = *nb::inst_ptr<Plan>(found);
  StreamHandle handle = readStream(stream);
  for (nb::handle make : plan.makers)
    if (!add(operands, make(stream)))
      throw InternalError("a ufunc's new result is not a device array");
  launch(plan, operands, handle);

  if (numOutputs <= 1)
    return numOutputs ? resultOf(plan, operands.back(), 0) : nb::none();
  nb::list results;
  for (size_t index = 0; index < numOutputs; ++index)
    results.append(resultOf(plan, operands[numInputs + index], index));
  return nb::tuple(results);
}

void Plans::remember(const nb::tuple &objects, nb::object kernel,
                     nb::handle grid, nb::handle block,
                     const nb::tuple &arguments, nb::tuple makers,
                     nb::tuple attributes) {
  std::vector<Operand> operands;
  if (!addAll(operands, objects))
    return;
  LaunchArguments read(
      {PySequence_Fast_ITEMS(arguments.ptr()), arguments.size()});
  Plan plan{std::move(kernel),
            LaunchSettings::parse(grid, block).config,
            {read.values().begin(), read.values().end()},
            std::move(makers),
            std::move(attributes)};
  if (known.size() >= mostPlans) {
    nb::object oldest = nb::borrow((*known.begin()).first);
    nb::del(known[oldest]);
  }
  known[keyOf(operands)] = nb::cast(std::move(plan));
}

void python::bindPlans(nb::module_ &module) {
  nb::class_<Plans> plans(module, "Plans", traversed<Plans>());
  nb::class_<Plan> plan(plans, "_Plan", traversed<Plan>());
  plans
      .def(nb::init<size_t, size_t, const std::vector<std::string> &,
                    nb::object, nb::object>())
      .def("repeat", &Plans::repeat, nb::arg(), nb::arg().none(),
           nb::arg().none())
      .def("remember", &Plans::remember)
      .def("__len__", [](const Plans &self) { return self.known.size(); });
}
