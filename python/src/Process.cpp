// What befalls a Python process: signals, forks and its exit.

#include "Bindings.h"

#include "kjit/Host/Cpu/Interrupts.h"
#include "kjit/Support/Gates.h"

#include <chrono>
#include <stdexcept>
#include <thread>
#include <unistd.h>
#include <unwind.h>

using namespace kjit;

// Before 3.14, CPython ends a daemon thread that asks for the GIL during the
// exit by unwinding its stack. Our destructors would then use objects without
// the GIL, or abort. The module is linked so that the unwinder asks here about
// each of its frames, and the thread stays at the first, as 3.14 leaves it.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
_Unwind_Reason_Code __real___gxx_personality_v0(int, _Unwind_Action,
                                                _Unwind_Exception_Class,
                                                _Unwind_Exception *,
                                                _Unwind_Context *);

_Unwind_Reason_Code __wrap___gxx_personality_v0(int version,
                                                _Unwind_Action actions,
                                                _Unwind_Exception_Class kind,
                                                _Unwind_Exception *exception,
                                                _Unwind_Context *context) {
  if (actions & _UA_FORCE_UNWIND)
    while (true)
      pause();
  return __real___gxx_personality_v0(version, actions, kind, exception,
                                     context);
}
}
// NOLINTEND(readability-identifier-naming)

/// `PyGILState_Check` always says yes once there are subinterpreters.
static bool holdsGil() {
  PyThreadState *running = _PyThreadState_UncheckedGet();
  return running && running == PyGILState_GetThisThreadState();
}

static void runSignalHandlers() {
  bool isMainThread = gettid() == getpid();
  if (!Py_IsInitialized()) {
    // Its finalisers may still launch, and wait for the daemon threads to stop.
    if (isMainThread)
      return;
    throw std::runtime_error("the interpreter is exiting");
  }
  if (holdsGil()) {
    // A finaliser waits for a launch, which may want the GIL for its own check.
    nb::gil_scoped_release released;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  } else if (isMainThread) {
    nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals())
      throw nb::python_error();
  }
}

void python::watchProcess() {
  using namespace nb::literals;
  setInterruptCheck(runSignalHandlers);
  setInterpreterLock(holdsGil);
  nb::module_::import_("os").attr("register_at_fork")(
      "before"_a = nb::cpp_function([] { closeGate(Gate::Fork); },
                                    nb::call_guard<nb::gil_scoped_release>()),
      "after_in_parent"_a = nb::cpp_function([] { openGate(Gate::Fork); }));
  Py_AtExit([] { closeGate(Gate::Exit); });
}
