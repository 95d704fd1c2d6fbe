// What a tensor of PyTorch means beyond its address, shape and strides.

#include "Arrays.h"

using namespace kjit;
using namespace kjit::python;

static nb::handle intern(const char *name) {
  return PyUnicode_InternFromString(name);
}

namespace {
/// The GIL guards it, and its references are never given up.
class PyTorch final : public Library {
public:
  bool owns(nb::handle object) {
    if (!tensorType && !find(object))
      return false;
    return PyObject_TypeCheck(object.ptr(), tensorType);
  }

  ArrayDescription read(nb::handle tensor) const;

  std::optional<StreamHandle> currentStream(const Loan &loan) const override {
    if (table)
      return table->currentStream(loan);
    return nb::cast<StreamHandle>(
        module.attr("cuda").attr("current_stream")(loan.gpu).attr(
            "cuda_stream"));
  }

  void checkHolds(nb::handle source, const ArrayView &view) const override;
  void announceWrite(nb::handle source) const override;

private:
  bool find(nb::handle object);

  nb::handle module;
  PyTypeObject *tensorType = nullptr;
  nb::handle isGradEnabled;
  nb::handle incrementVersion;
  /// Null before PyTorch 2.10.
  const Library *table = nullptr;
};
} // namespace

static PyTorch pyTorch;

bool PyTorch::find(nb::handle object) {
  static nb::handle name = intern("torch");
  nb::object found = moduleOfInstance(object, name, "Tensor");
  if (!found)
    return false;
  module = found.release();
  nb::handle type = nb::getattr(module, "Tensor").release();
  isGradEnabled = nb::getattr(module, "is_grad_enabled").release();
  incrementVersion =
      nb::getattr(module.attr("autograd").attr("graph"), "increment_version")
          .release();
  table = libraryOfDLPackTable(type);
  tensorType = reinterpret_cast<PyTypeObject *>(type.ptr());
  return true;
}

[[noreturn]] static void refuseWithoutMemory() {
  throw nb::value_error(
      "the tensor has no memory that holds all its elements: it is meta, fake, "
      "sparse, nested or inside a torch.func transform, or its storage was "
      "resized or replaced; pass an ordinary dense tensor");
}

/// PyTorch has a different `RuntimeError` for each kind of such a tensor.
template <typename Read>
static auto needingMemory(Read read) {
  try {
    return read();
  } catch (const nb::python_error &error) {
    if (!error.matches(PyExc_RuntimeError))
      throw;
    refuseWithoutMemory();
  }
}

static ByteRange storageOf(nb::handle tensor) {
  static nb::handle untypedStorage = intern("untyped_storage");
  static nb::handle dataPtr = intern("data_ptr");
  static nb::handle nbytes = intern("nbytes");
  return needingMemory([&] {
    nb::object storage = tensor.attr(untypedStorage)();
    ByteRange::Wide begin = nb::cast<DevicePointer>(storage.attr(dataPtr)());
    return ByteRange{
        begin, begin ? begin + nb::cast<uint64_t>(storage.attr(nbytes)()) : 0};
  });
}

static void checkWithin(const ArrayView &view, const ByteRange &storage) {
  if (view.isEmpty())
    return;
  ByteRange range = view.byteRange();
  if (range.begin < storage.begin || range.end > storage.end)
    refuseWithoutMemory();
}

void PyTorch::checkHolds(nb::handle source, const ArrayView &view) const {
  checkWithin(view, storageOf(source));
}

ArrayDescription PyTorch::read(nb::handle tensor) const {
  static nb::handle isConj = intern("is_conj");
  static nb::handle isNeg = intern("is_neg");
  // First, since it gives a lazy clone memory of its own.
  ByteRange storage = storageOf(tensor);
  ArrayDescription array = needingMemory([&] {
    return table ? readThroughDLPackTable(tensor)
                 : readDLPackCapsule(
                       module.attr("to_dlpack")(tensor.attr("detach")()));
  });
  checkWithin(array.view, storage);
  if (isTrue(tensor.attr(isNeg)()) ||
      (array.view.element.isComplex() && isTrue(tensor.attr(isConj)())))
    throw nb::value_error("the tensor's memory does not hold its values yet; "
                          "pass tensor.resolve_conj().resolve_neg()");
  array.loan.library = this;
  array.loan.source = tensor;
  return array;
}

void PyTorch::announceWrite(nb::handle source) const {
  static nb::handle requiresGrad = intern("requires_grad");
  if (isTrue(source.attr(requiresGrad)) && isTrue(isGradEnabled()))
    throw nb::value_error(
        "a tensor that requires grad would be written, and autograd cannot "
        "follow that; write it in a torch.autograd.Function or under "
        "torch.no_grad(), or pass tensor.detach()");
  // A backward pass that has saved the old values now fails.
  incrementVersion(source);
}

std::optional<ArrayDescription> python::readPyTorch(nb::handle object) {
  if (!pyTorch.owns(object))
    return std::nullopt;
  return pyTorch.read(object);
}
