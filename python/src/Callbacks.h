// A stream's callback needs the GIL, and the stream's later work waits for it.
// So while one is pending, no thread may hold the GIL in a call of the driver:
// any of those may wait for that work, or for a lock of a thread that does.

#ifndef KJIT_PYTHON_CALLBACKS_H
#define KJIT_PYTHON_CALLBACKS_H

#include "Bindings.h"

#include "kjit/Host/Core/Device.h"

#include <memory>
#include <optional>

namespace kjit::python {

/// Releases the GIL if a callback is pending, for calls that are otherwise too
/// short to be worth it.
class YieldToCallbacks {
public:
  YieldToCallbacks() {
    if (PendingCallback::any())
      released.emplace();
  }

private:
  std::optional<nb::gil_scoped_release> released;
};

/// For an object of the driver's that only Python will hold.
template <typename T>
std::shared_ptr<T> droppedWithYield(std::unique_ptr<T> object) {
  return {object.release(), [](T *owned) {
            YieldToCallbacks yield;
            delete owned;
          }};
}

} // namespace kjit::python

#endif // KJIT_PYTHON_CALLBACKS_H
