#ifndef KJIT_LIB_HOST_CORE_KERNELERRORS_H
#define KJIT_LIB_HOST_CORE_KERNELERRORS_H

#include "StreamOrder.h"

#include "kjit/ABI/KernelInfo.h"
#include "kjit/Host/Core/KernelError.h"
#include "kjit/Support/Gates.h"

#include <map>

namespace kjit {

class DeviceBase;

/// Takes what a device's kernels raise to the waits that cover them. The device
/// tells it of all that it queues. Threads may share it.
class KernelErrors {
public:
  explicit KernelErrors(DeviceBase &device);

  /// `board` is memory of the host that the device's kernels write.
  void start(std::shared_ptr<runtime::ErrorBoard> board);

  /// Gives the `ModuleLink::moduleId`.
  runtime::U32 addModule(std::vector<ErrorSite> sites);
  /// None of its code may still run. Its errors stay.
  void removeModule(runtime::U32 moduleId);

  Ticket queueLaunch(StreamHandle stream, bool canFail = true);
  /// Whether any code that can fail has been loaded.
  bool arePossible();
  // As in `StreamOrder`.
  void queue(StreamHandle stream);
  Coverage record(StreamHandle stream);
  void delay(StreamHandle stream, const Coverage &earlier);
  Coverage awaited(StreamHandle stream);
  Coverage everything();
  void create(StreamHandle stream);

  /// Throws the earliest error that is covered, and drops the later covered
  /// ones of its stream, which may follow from it. Those of other streams stay.
  void throwFirst(const Coverage &covered);
  /// The first error of each stream that is left from this process's launches.
  /// The board is read only if `isReadable`.
  std::vector<KernelError> takeAll(bool isReadable);

private:
  struct Failure {
    Ticket ticket;
    unsigned generation;
    KernelError::Details details;
  };

  /// Moves the board's records to `failures`, and frees their slots. For both
  /// the caller holds `mutex`.
  void collect();
  void keep(const runtime::ErrorRecord &record);

  DeviceBase &device;
  std::shared_ptr<runtime::ErrorBoard> board;

  ForkSafeMutex mutex;
  StreamOrder order;
  std::map<runtime::U32, std::vector<ErrorSite>> sitesByModule;
  runtime::U32 lastModuleId = 0;
  /// Those of one stream are in the order of their launches.
  std::vector<Failure> failures;
  unsigned generation = forkGeneration();
  bool hasHadSites = false;
};

} // namespace kjit

#endif // KJIT_LIB_HOST_CORE_KERNELERRORS_H
