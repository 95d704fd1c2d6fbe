#include "Arrays.h"
#include "Callbacks.h"
#include "CompilerObjects.h"
#include "Launching.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <set>

using namespace kjit;
using namespace kjit::python;

namespace {
/// A library's capture that this thread's work has gone into. What that work
/// computes exists only in the graph, so later work on it must go there too.
struct JoinedCapture {
  uint64_t id = 0;
  const Device *device = nullptr;
  Loan loan;
  std::set<std::pair<ByteRange::Wide, ByteRange::Wide>> used;

  bool uses(const ByteRange &range) const {
    return std::ranges::any_of(used, [&](const auto &other) {
      return other.first < range.end && range.begin < other.second;
    });
  }
};
} // namespace

static thread_local JoinedCapture joined;
/// Spares other launches the look at `joined`.
static bool hasAnyThreadJoined = false;

void LentWork::add(const Loan &loan, bool mayBeWritten) {
  if (mayBeWritten && loan.library)
    loan.library->announceWrite(loan.source);
  std::optional<StreamHandle> theirs = loan.currentStream();
  // The usual case, which can be no capture.
  if (!theirs || (isSameStream(*theirs, 0) && isSameStream(stream, 0)))
    return;
  if (std::ranges::find(lenders, *theirs, &Lender::stream) == lenders.end())
    lenders.push_back({loan, *theirs});
}

/// Work without a stream goes where its arrays' capture is.
void LentWork::joinCapture() {
  for (const Lender &lender : lenders) {
    if (!lender.capture)
      continue;
    if (!lender.loan.library || !lender.loan.library->hasStreamOfThread())
      throw Error("stream-in-capture"_diag,
                  "a graph is being captured from the stream of an array here; "
                  "give that stream to this call");
    stream = lender.stream;
    return;
  }
  if (!hasAnyThreadJoined || joined.device != &device)
    return;
  StreamHandle theirs = joined.loan.currentStream().value_or(0);
  std::vector<ByteRange> ours = ranges();
  YieldToCallbacks yield;
  if (!device.streams().isCaptureUnderway())
    joined = {};
  else if (device.streams().captureOf(theirs) == joined.id &&
           std::ranges::any_of(ours,
                               [](auto &range) { return joined.uses(range); }))
    stream = theirs;
}

StreamHandle LentWork::begin() {
  for (Lender &lender : lenders) {
    YieldToCallbacks yield;
    if (lender.stream != stream)
      lender.capture = device.streams().captureOf(lender.stream);
  }
  if (isDefaultStream(stream))
    joinCapture();

  static PyObject *orders =
      PyUnicode_InternFromString("CUDA_ARRAY_INTERFACE_SYNC");
  for (Lender &lender : lenders) {
    if (isSameStream(lender.stream, stream))
      continue;
    if (!isOn(orders)) {
      lender.loan.isOrdered = false;
      continue;
    }
    YieldToCallbacks yield;
    if (!lender.capture) {
      device.streams().order(lender.stream, stream);
      continue;
    }
    // This draws the stream into the capture.
    std::unique_ptr<Event> event =
        device.streams().createEvent(/*timed=*/false);
    event->record(lender.stream);
    event->delay(stream);
  }
  return stream;
}

bool LentWork::end() {
  if (lenders.empty() && isSameStream(stream, 0))
    return false;
  uint64_t capture = 0;
  {
    YieldToCallbacks yield;
    // What a lender does next, freeing the memory too, comes after the work.
    for (const Lender &lender : lenders)
      if (lender.loan.isOrdered)
        device.streams().order(stream, lender.stream);
    if (device.streams().isCaptureUnderway())
      capture = device.streams().captureOf(stream);
  }
  if (!capture)
    return false;

  for (const auto &[loan, theirs, theirCapture] : lenders)
    if (joined.id != capture && (theirs == stream || theirCapture == capture) &&
        loan.library && loan.library->hasStreamOfThread()) {
      joined = {capture, &device, {.library = loan.library, .gpu = loan.gpu}};
      hasAnyThreadJoined = true;
    }
  if (joined.id == capture)
    for (const ByteRange &range : ranges())
      joined.used.emplace(range.begin, range.end);
  return true;
}

void python::keepForGraph(Device &device, StreamHandle stream,
                          nb::object object) {
  auto held = std::make_shared<Held>(std::move(object));
  YieldToCallbacks yield;
  device.streams().keepForGraph(stream, held);
}

static void startWork(LentWork *self, Device &device, StreamHandle stream,
                      const std::vector<const ArrayDescription *> &written,
                      const std::vector<const ArrayDescription *> &read) {
  std::vector<ByteRange> ranges;
  for (const auto *arrays : {&read, &written})
    for (const ArrayDescription *array : *arrays) {
      if (!array)
        throw nb::type_error("None is not a device array");
      array->loan.checkHolds(array->view);
      ranges.push_back(array->view.byteRange());
    }
  LentWork work(device, stream, [ranges] { return ranges; });
  for (const auto *arrays : {&read, &written})
    for (const ArrayDescription *array : *arrays)
      work.add(array->loan, arrays == &written);
  new (self) LentWork(std::move(work));
}

void python::bindLoans(nb::module_ &module) {
  nb::class_<Loan>(module, "Loan")
      .def(nb::init<>())
      .def_static("of", loanOf)
      .def_static(
          "on_stream",
          [](StreamHandle stream) { return Loan{.fixedStream = stream}; })
      .def("unordered",
           [](Loan self) {
             self.isOrdered = false;
             return self;
           })
      .def("current_stream", &Loan::currentStream)
      .def_prop_ro("follows_thread",
                   [](const Loan &self) {
                     return self.library && self.library->hasStreamOfThread();
                   })
      .def("__bool__", [](const Loan &self) { return !self.isEmpty(); });

  nb::class_<LentWork>(module, "LentWork")
      .def("__init__", startWork)
      .def("__enter__", &LentWork::begin)
      .def("__exit__", [](LentWork &self, const nb::args &) { self.end(); });

  module.def("has_joined_capture", [] { return joined.id != 0; });
  module.def("keep_for_graph",
             [](Device &device, StreamHandle stream, const nb::args &objects) {
               if (!isSameStream(stream, 0))
                 keepForGraph(device, stream, objects);
             });
}
