#include "CudaSharing.h"

#include "kjit/Host/Core/Device.h"
#include "kjit/Support/Text.h"

#include <bit>
#include <map>

using namespace kjit;

namespace {
/// The allocations that this process has exported, since the driver does not
/// let it open its own handles.
class Exports {
public:
  void add(const IpcHandle::Bytes &handle, AllocationId allocation) {
    std::scoped_lock lock(mutex);
    if (byHandle.size() >= nextSweep) {
      std::erase_if(byHandle, [](auto &old) { return !old.second.isLive(); });
      nextSweep = 2 * byHandle.size() + 1;
    }
    byHandle.insert_or_assign(handle, allocation);
  }

  std::optional<AllocationId> find(const IpcHandle::Bytes &handle) {
    std::scoped_lock lock(mutex);
    auto found = byHandle.find(handle);
    if (found == byHandle.end() || !found->second.isLive())
      return std::nullopt;
    return found->second;
  }

private:
  ForkSafeMutex mutex;
  std::map<IpcHandle::Bytes, AllocationId> byHandle;
  size_t nextSweep = 0;
};
} // namespace

static Exports &exports() {
  static Exports all;
  return all;
}

void CudaSharing::enablePeerAccess(Device &peer) {
  if (peer.kind() != DeviceKind::Cuda || peer.isLost())
    throw Error("no-such-device"_diag, "a GPU's peer must be a live GPU");
  Scope scope(*cudaContext);
  CUresult result = driver.ctxEnablePeerAccess.unchecked(
      reinterpret_cast<CUcontext>(peer.contextHandle()), 0);
  if (result != CUDA_SUCCESS &&
      result != CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED)
    cuda::throwDriverError(driver.ctxEnablePeerAccess.name, result);
}

AddressRange CudaSharing::allocationAround(DevicePointer address) {
  Scope scope(*cudaContext);
  CUdeviceptr base = 0;
  size_t bytes = 0;
  driver.memGetAddressRange(&base, &bytes, address);
  return {base, bytes};
}

IpcHandle CudaSharing::exportMemory(DevicePointer address) {
  Scope scope(*cudaContext);
  DevicePointer base = allocationAround(address).start;
  CUipcMemHandle handle{};
  driver.ipcGetMemHandle(&handle, base);
  IpcHandle result{std::bit_cast<IpcHandle::Bytes>(handle), address - base};
  exports().add(result.bytes, AllocationId(base));
  return result;
}

Buffer CudaSharing::importMemory(const IpcHandle &handle, size_t bytes) {
  Scope scope(*cudaContext);
  std::shared_ptr<void> mapping;
  CUdeviceptr base = 0;
  if (std::optional<AllocationId> own = exports().find(handle.bytes)) {
    base = own->address;
  } else {
    driver.ipcOpenMemHandle(&base, std::bit_cast<CUipcMemHandle>(handle.bytes),
                            CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
    mapping = cudaContext->ownUntilIdle(
        reinterpret_cast<void *>(base),
        [&api = driver, base](void *) { api.ipcCloseMemHandle(base); });
  }
  size_t size = allocationAround(base).bytes;
  if (handle.offset > size || bytes > size - handle.offset)
    throw Error("ipc-range"_diag, concat("the shared allocation has ", size,
                                         " bytes, too few for ", bytes,
                                         " at the offset ", handle.offset));
  return {{mapping, reinterpret_cast<void *>(base + handle.offset)}, bytes};
}
