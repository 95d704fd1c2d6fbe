// The arguments of a launch that are not plain numbers or arrays of them.

#include "Arrays.h"
#include "Launching.h"

#include "kjit/Types/Compound.h"

using namespace kjit;
using namespace kjit::python;

static nb::object helper(const char *name) {
  static PyObject *module = nullptr;
  if (!module)
    module = nb::module_::import_("kjit._frontend.compounds").release().ptr();
  return nb::getattr(module, name);
}

bool python::isEnumMember(nb::handle object) {
  // Every enum's class has a metaclass, and few others do.
  if (Py_IS_TYPE(object.type().ptr(), &PyType_Type))
    return false;
  static PyObject *base = nullptr;
  if (!base)
    base = helper("Enum").release().ptr();
  return PyObject_TypeCheck(object.ptr(),
                            reinterpret_cast<PyTypeObject *>(base));
}

/// Without the types of its fields.
static Compound classOf(nb::handle object) {
  nb::object type = PyTuple_CheckExact(object.ptr())
                        ? nb::none()
                        : helper("class_type")(object.type());
  if (!type.is_none())
    return *nb::cast<const ParameterType &>(type).compound;
  return {Compound::Kind::Tuple};
}

ParameterType LaunchArguments::addCompound(nb::handle object, unsigned depth) {
  constexpr unsigned deepest = 32;
  constexpr size_t mostItems = 4096;
  if (object.is_none())
    return ParameterType::of(Compound());
  bool isMember = isEnumMember(object);
  if (!isMember && !PyTuple_Check(object.ptr())) {
    addLeaf(object);
    return typeOf(arguments.back());
  }
  nb::tuple items = isMember ? nb::make_tuple(object.attr("_value_"))
                             : nb::borrow<nb::tuple>(object);
  numItems += items.size();
  if (depth == deepest || numItems > mostItems)
    nb::raise_type_error("argument %zu is too large: tuples may nest %u deep "
                         "and hold %zu items in all; pass an array",
                         position + 1, deepest, mostItems);
  Compound compound = classOf(object);
  compound.fields.resize(items.size());
  for (size_t index = 0; index < items.size(); ++index)
    compound.fields[index].type = addCompound(items[index], depth + 1);
  return ParameterType::of(std::move(compound));
}

/// `np.asarray` would copy a record that has memory of its own.
static ArrayDescription readRecord(nb::handle record) {
  Py_buffer buffer;
  if (PyObject_GetBuffer(record.ptr(), &buffer, PyBUF_SIMPLE))
    throw nb::python_error();
  auto data = reinterpret_cast<DevicePointer>(buffer.buf);
  PyBuffer_Release(&buffer);
  return {.view = {.data = data}, .isOnHost = true};
}

std::optional<ArrayDescription> python::readRecords(nb::handle object,
                                                    nb::object &owner) {
  nb::object found = helper("records_argument")(object);
  if (found.is_none())
    return std::nullopt;
  nb::object holder = found[0];
  bool isRecord = isTrue(found[2]);
  ArrayDescription *ours = nullptr;
  nb::object capsule;
  ArrayDescription array = nb::try_cast(holder, ours, false) ? *ours
                           : isRecord ? readRecord(holder)
                                      : readNumPy(holder, capsule);
  // `__array_struct__` loses the flags of a structured array.
  if (array.isOnHost)
    array.isReadOnly = isTrue(helper("is_read_only")(holder));
  array.view.element = dtype::uint8;
  array.view.record = nb::cast<const ParameterType &>(found[1]).compound;
  array.view.isRecord = isRecord;
  if (!holder.is(object))
    owner = holder;
  return array;
}
