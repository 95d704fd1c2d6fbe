// What kjit owes the library whose array it works on. All needs the GIL.

#ifndef KJIT_PYTHON_LOANS_H
#define KJIT_PYTHON_LOANS_H

#include "Bindings.h"

#include "kjit/Host/Core/Device.h"

namespace kjit::python {

struct Loan;

class Library {
public:
  virtual ~Library() = default;

  /// The stream on which it would work on the array now.
  virtual std::optional<StreamHandle> currentStream(const Loan &loan) const = 0;
  /// Whether that stream is the thread's, and the same for all its arrays.
  virtual bool hasStreamOfThread() const { return true; }
  /// Throws `ValueError` unless `source` still has the memory of `view`.
  virtual void checkHolds(nb::handle source, const ArrayView &view) const {}
  /// Comes before kjit writes to `source`, and may refuse that.
  virtual void announceWrite(nb::handle source) const {}
};

/// It is empty for an array of kjit's own.
struct Loan {
  const Library *library = nullptr;
  /// The library's array. Whoever holds the loan keeps it alive.
  nb::handle source;
  /// Without a library, the stream that the array's description named.
  std::optional<StreamHandle> fixedStream;
  int32_t gpu = 0;
  /// False on the host, and where the user has asked for no ordering.
  bool isOrdered = true;

  bool isEmpty() const { return !library && !fixedStream; }
  std::optional<StreamHandle> currentStream() const {
    if (!isOrdered)
      return std::nullopt;
    return library ? library->currentStream(*this) : fixedStream;
  }
  void checkHolds(const ArrayView &view) const {
    if (library)
      library->checkHolds(source, view);
  }
};

/// One launch or copy. It comes between the earlier and the later work of the
/// libraries that lent its arrays, and is in any graph that they are capturing.
class LentWork {
public:
  /// Gives the bytes of all the work's arrays, lent or not. Only a capture
  /// needs them.
  using Ranges = std::function<std::vector<ByteRange>()>;

  LentWork(Device &device, StreamHandle stream, Ranges ranges)
      : device(device), stream(stream), ranges(std::move(ranges)) {}

  void add(const Loan &loan, bool mayBeWritten);
  /// Returns the stream to queue the work on.
  StreamHandle begin();
  /// Returns whether the work went into a graph.
  bool end();

private:
  struct Lender {
    Loan loan;
    StreamHandle stream;
    uint64_t capture = 0;
  };

  void joinCapture();

  Device &device;
  StreamHandle stream;
  Ranges ranges;
  /// One for each stream.
  std::vector<Lender> lenders;
};

/// The graph that `stream` is capturing keeps `object` for as long as it lives.
void keepForGraph(Device &device, StreamHandle stream, nb::object object);

void bindLoans(nb::module_ &module);

} // namespace kjit::python

#endif // KJIT_PYTHON_LOANS_H
