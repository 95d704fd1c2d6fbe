// cuda.h maps each name to its versioned symbol, as in the real driver.
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include "StandInDriver.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <type_traits>
#include <utility>

// Its second version is newer than the oldest driver that kjit supports.
#undef cuEventElapsedTime
#undef cuStreamGetCaptureInfo

StandInDriver &standIn() {
  // For tests that drive another process.
  static StandInDriver state = [] {
    StandInDriver initial;
    if (const char *version = std::getenv("STAND_IN_VERSION"))
      initial.version = std::stoi(version);
    if (const char *capability = std::getenv("STAND_IN_CAPABILITY"))
      initial.capability = std::stoi(capability);
    return initial;
  }();
  return state;
}

namespace {
enum class Needs : uint8_t { Nothing, Init, Context };

struct Module {
  std::string code;
  alignas(8) char global[16] = {};
  int maxDynamicShared = 48 * 1024 - standIn().staticSharedBytes;
};
} // namespace

static constexpr int optInSharedBytes = 99 * 1024;
static constexpr int blocksOnMultiprocessor = 32;
static constexpr int registersOnMultiprocessor = 65536;

/// Any other context is on the first GPU.
static char primaries[8];
static CUstream lastLaunchStream;

static CUcontext primaryOf(CUdevice gpu) {
  return reinterpret_cast<CUcontext>(&primaries[gpu]);
}

static CUdevice gpuOf(CUcontext context) {
  for (CUdevice gpu = 0; gpu < standIn().gpus; ++gpu)
    if (context == primaryOf(gpu))
      return gpu;
  return 0;
}

static bool isReset(CUcontext context) {
  return context == primaryOf(gpuOf(context)) &&
         !standIn().activePrimaries.contains(gpuOf(context));
}

static bool isCapturing(CUstream stream) {
  const StandInDriver &state = standIn();
  return state.capturingStream && (stream == state.capturingStream ||
                                   state.forkedStreams.contains(stream));
}

static bool spoilsCapture(std::string_view call) {
  static const std::set<std::string_view> unlessRelaxed{
      "cuMemAlloc_v2",     "cuMemFree_v2",         "cuMemHostAlloc",
      "cuMemFreeHost",     "cuMemHostRegister_v2", "cuMemHostUnregister",
      "cuModuleUnload",    "cuStreamQuery",        "cuStreamSynchronize",
      "cuEventSynchronize"};
  return call == "cuCtxSynchronize" ||
         (standIn().captureMode != CU_STREAM_CAPTURE_MODE_RELAXED &&
          unlessRelaxed.contains(call));
}

/// Notes the call and runs `body`, unless the real driver would refuse it.
template <typename Body>
static CUresult serve(const char *name, Needs needs, Body body) {
  StandInDriver &state = standIn();
  state.calls.emplace_back(name);
  // For tests in Python, which cannot read `calls`.
  if (std::getenv("STAND_IN_TRACE"))
    std::fprintf(stderr, "%s\n", name);
  if (state.calls.size() - 1 == state.failingCall)
    return state.failure;
  if (needs != Needs::Nothing && !state.initialised)
    return CUDA_ERROR_NOT_INITIALIZED;
  if (needs == Needs::Context && state.contextStack.empty())
    return CUDA_ERROR_INVALID_CONTEXT;
  if (needs == Needs::Context && isReset(state.contextStack.back()))
    return CUDA_ERROR_CONTEXT_IS_DESTROYED;
  if (state.capturingStream && spoilsCapture(name)) {
    state.isCaptureSpoilt = true;
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  }
  if constexpr (std::is_void_v<decltype(body(state))>) {
    body(state);
    return CUDA_SUCCESS;
  } else {
    return body(state);
  }
}

#define SERVE(needs, ...)                                                      \
  return serve(__func__, Needs::needs,                                         \
               [&]([[maybe_unused]] StandInDriver &state) { __VA_ARGS__; })

static Module &moduleOf(void *handle) { return *static_cast<Module *>(handle); }

static int attributeOf(CUdevice_attribute which, CUdevice gpu) {
  switch (which) {
  case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID:
    return gpu;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
    return standIn().capability / 10;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
    return standIn().capability % 10;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK:
    return 48 * 1024;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
    return optInSharedBytes;
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
    return 132;
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
    return 2048;
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR:
    return blocksOnMultiprocessor;
  case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR:
    return registersOnMultiprocessor;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR:
    return optInSharedBytes;
  default:
    return 0;
  }
}

/// A test in Python sets what the assembler would report by these variables.
static int attributeOf(CUfunction_attribute which) {
  auto read = [](const char *name, int otherwise) {
    const char *text = std::getenv(name);
    return text ? std::stoi(text) : otherwise;
  };
  switch (which) {
  case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
    return standIn().staticSharedBytes;
  case CU_FUNC_ATTRIBUTE_NUM_REGS:
    return read("STAND_IN_REGISTERS", 32);
  case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES:
    return read("STAND_IN_LOCAL_BYTES", 0);
  default:
    return standIn().maxThreadsOfKernel;
  }
}

static int residentBlocks(int threads, size_t sharedBytes) {
  int registers = attributeOf(CU_FUNC_ATTRIBUTE_NUM_REGS);
  return std::min({2048 / threads, blocksOnMultiprocessor,
                   registersOnMultiprocessor / registers / threads,
                   optInSharedBytes / std::max(int(sharedBytes), 1)});
}

static CUresult allocate(void **memory, size_t bytes,
                         CUmemorytype type = CU_MEMORYTYPE_DEVICE) {
  if (bytes == 0)
    return CUDA_ERROR_INVALID_VALUE;
  if (bytes > size_t(1) << 30)
    return CUDA_ERROR_OUT_OF_MEMORY;
  StandInDriver &state = standIn();
  *memory = std::aligned_alloc(256, (bytes + 255) / 256 * 256);
  std::memset(*memory, 0xAB, std::min<size_t>(bytes, 4096));
  state.allocations[reinterpret_cast<CUdeviceptr>(*memory)] = {
      bytes, state.contextStack.back(), ++state.lastAllocationId, type};
  ++state.liveObjects;
  return CUDA_SUCCESS;
}

static void release(void *memory) {
  standIn().allocations.erase(reinterpret_cast<CUdeviceptr>(memory));
  std::free(memory);
  --standIn().liveObjects;
}

static auto *allocationAround(CUdeviceptr address) {
  auto &all = standIn().allocations;
  auto after = all.upper_bound(address);
  auto *found = after == all.begin() ? nullptr : &*std::prev(after);
  return found && address - found->first < found->second.bytes ? found
                                                               : nullptr;
}

static bool isRegistered(CUdeviceptr address) {
  return std::ranges::any_of(standIn().registered, [&](const auto &range) {
    return address - range.first < range.second;
  });
}

static bool isUsableHere(const StandInDriver::Allocation &allocation) {
  CUcontext current = standIn().contextStack.back();
  return gpuOf(current) == gpuOf(allocation.context) ||
         standIn().peerAccess.contains({current, allocation.context});
}

static bool arePeers(CUdevice first, CUdevice second) {
  return first + second == 1;
}

static void describePointer(void *result, CUpointer_attribute which,
                            CUdeviceptr address) {
  auto *found = allocationAround(address);
  if (which == CU_POINTER_ATTRIBUTE_BUFFER_ID)
    *static_cast<uint64_t *>(result) = found ? found->second.id : 0;
  else if (which == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
    *static_cast<unsigned *>(result) = found ? found->second.type
                                       : isRegistered(address)
                                           ? CU_MEMORYTYPE_HOST
                                           : 0;
  else if (which == CU_POINTER_ATTRIBUTE_IS_MANAGED)
    *static_cast<unsigned *>(result) = found && found->second.isManaged;
  else if (which == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR && found)
    *static_cast<CUdeviceptr *>(result) = found->first;
  else if (which == CU_POINTER_ATTRIBUTE_RANGE_SIZE && found)
    *static_cast<size_t *>(result) = found->second.bytes;
  else if (which == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
    *static_cast<int *>(result) = found ? gpuOf(found->second.context) : -2;
  else if (which == CU_POINTER_ATTRIBUTE_DEVICE_POINTER)
    *static_cast<CUdeviceptr *>(result) =
        found && isUsableHere(found->second) ? address : 0;
}

/// A handle holds the allocation's address. Like the real driver, this opens
/// only those of other processes: a test marks one so by its last byte.
static CUresult openHandle(CUdeviceptr *address, const CUipcMemHandle &handle) {
  std::memcpy(address, handle.reserved, sizeof *address);
  auto *found = allocationAround(*address);
  if (!found || !handle.reserved[CU_IPC_HANDLE_SIZE - 1])
    return CUDA_ERROR_INVALID_CONTEXT;
  CUcontext current = standIn().contextStack.back();
  CUcontext owner = found->second.context;
  if (gpuOf(current) != gpuOf(owner) && !arePeers(gpuOf(current), gpuOf(owner)))
    return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
  standIn().peerAccess.emplace(current, owner);
  ++standIn().liveObjects;
  return CUDA_SUCCESS;
}

static CUresult loadModule(CUmodule *module, const std::string &code,
                           unsigned count, const CUjit_option *options,
                           void **values) {
  if (const char *path = std::getenv("STAND_IN_MODULES"))
    std::ofstream(path, std::ios::app) << code;
  if (code.starts_with("bad")) {
    for (unsigned i = 0; i < count; ++i)
      if (options[i] == CU_JIT_ERROR_LOG_BUFFER)
        std::strcpy(static_cast<char *>(values[i]), "line 1; syntax error");
    return CUDA_ERROR_INVALID_PTX;
  }
  standIn().heapIsFixed |= code.find("malloc") != std::string::npos;
  *module = reinterpret_cast<CUmodule>(new Module{code});
  ++standIn().liveObjects;
  return CUDA_SUCCESS;
}

static void doQueuedWork() {
  for (auto &work : std::exchange(standIn().queue, {}))
    work();
}

static CUresult startCopy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  StandInDriver &state = standIn();
  if (state.onCopy)
    state.onCopy(bytes);
  for (CUdeviceptr address : {to, from})
    if (auto *found = allocationAround(address);
        found && address + bytes > found->first + found->second.bytes)
      return CUDA_ERROR_INVALID_VALUE;
  auto copy = [=] {
    std::memcpy(reinterpret_cast<void *>(to), reinterpret_cast<void *>(from),
                bytes);
  };
  if (state.delaysTransfers && (isRegistered(to) || isRegistered(from)))
    state.transfers.push_back({copy});
  else
    copy();
  return CUDA_SUCCESS;
}

static void doOneTransfer() {
  standIn().transfers.front().copy();
  standIn().transfers.pop_front();
}

static bool followsTransfer(CUevent event) {
  return std::ranges::count(standIn().transfers, event,
                            &StandInDriver::Transfer::event);
}

static CUresult successIf(bool condition, CUresult otherwise) {
  return condition ? CUDA_SUCCESS : otherwise;
}

#pragma GCC visibility push(default)
extern "C" {

// For tests in Python.
int standInStackDepth() { return int(standIn().contextStack.size()); }
int standInLiveObjects() { return standIn().liveObjects; }
size_t standInCalls() { return standIn().calls.size(); }
const char *standInCallName(size_t index) {
  return standIn().calls[index].c_str();
}
void standInBeginCapture(CUstream stream) {
  standIn().capturingStream = stream;
  ++standIn().captureId;
}
bool standInEndCapture() {
  standIn().capturingStream = nullptr;
  standIn().forkedStreams.clear();
  standIn().capturedEvents.clear();
  return !std::exchange(standIn().isCaptureSpoilt, false);
}
void standInDestroyGraphs() {
  for (auto &destroy : std::exchange(standIn().userObjects, {}))
    destroy();
}
CUstream standInLastLaunchStream() { return lastLaunchStream; }
void standInFailCall(size_t index) { standIn().failingCall = index; }

CUresult cuGetErrorName(CUresult error, const char **text) {
  *text = error == CUDA_ERROR_NO_DEVICE ? "CUDA_ERROR_NO_DEVICE" : "CUDA_ERROR";
  return CUDA_SUCCESS;
}
CUresult cuGetErrorString(CUresult error, const char **text) {
  *text = "the stand-in refused";
  return CUDA_SUCCESS;
}
// NVRTC calls this in any driver that it finds.
CUresult cuGetExportTable(const void **table, const CUuuid *id) {
  *table = nullptr;
  return CUDA_ERROR_NOT_SUPPORTED;
}
CUresult cuDriverGetVersion(int *version) {
  SERVE(Nothing, *version = state.version);
}
CUresult cuInit(unsigned flags) {
  if (const char *gpus = std::getenv("STAND_IN_GPUS"))
    standIn().gpus = std::stoi(gpus);
  SERVE(Nothing, state.initialised = state.hasGpu;
        return successIf(state.hasGpu, CUDA_ERROR_NO_DEVICE));
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  SERVE(Init, *device = ordinal);
}
CUresult cuDeviceGetCount(int *count) { SERVE(Init, *count = state.gpus); }
CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) {
  SERVE(Init, *uuid = {{7}});
}
CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  SERVE(Init, std::strncpy(name, "Stand-in GPU", size));
}
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which,
                              CUdevice device) {
  SERVE(Init, *value = attributeOf(which, device));
}
CUresult cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer) {
  SERVE(Init, *can = arePeers(device, peer));
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags,
                                    int *active) {
  SERVE(Init, *active = state.activePrimaries.contains(device));
}
CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  SERVE(Init, state.activePrimaries.erase(device); ++state.resets[device];
        std::erase_if(state.allocations, [&](const auto &entry) {
          return entry.second.context == primaryOf(device);
        }));
}
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  SERVE(Init, *context = primaryOf(device);
        state.activePrimaries.insert(device); ++state.liveObjects);
}
CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  SERVE(Init, --state.liveObjects);
}
CUresult cuCtxGetCurrent(CUcontext *context) {
  SERVE(Init, *context = state.contextStack.empty()
                             ? nullptr
                             : state.contextStack.back());
}
CUresult cuCtxGetId(CUcontext context, unsigned long long *id) {
  SERVE(Context, CUcontext current = state.contextStack.back();
        *id = reinterpret_cast<uintptr_t>(current) +
              (state.resets[gpuOf(current)] << 48));
}
CUresult cuCtxSetCurrent(CUcontext context) {
  auto replaceTop = [&](StandInDriver &state) {
    if (!state.contextStack.empty())
      state.contextStack.pop_back();
    if (context)
      state.contextStack.push_back(context);
  };
  return serve(__func__, Needs::Init, replaceTop);
}
CUresult cuCtxGetDevice(CUdevice *device) {
  SERVE(Context, *device = gpuOf(state.contextStack.back()));
}
CUresult cuCtxPushCurrent(CUcontext context) {
  SERVE(Init, state.contextStack.push_back(context));
}
CUresult cuCtxPopCurrent(CUcontext *context) {
  SERVE(Context, *context = state.contextStack.back();
        state.contextStack.pop_back());
}
CUresult cuCtxGetLimit(size_t *value, CUlimit limit) {
  SERVE(Context, *value = state.heapBytes);
}
CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
  SERVE(Context, state.heapBytes = state.heapIsFixed ? state.heapBytes : value;
        return successIf(!state.heapIsFixed, CUDA_ERROR_INVALID_VALUE));
}
CUresult cuCtxSynchronize() { SERVE(Context, doQueuedWork()); }
CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
  SERVE(Context, state.peerAccess.emplace(state.contextStack.back(), peer));
}

CUresult cuPointerGetAttribute(void *result, CUpointer_attribute which,
                               CUdeviceptr address) {
  SERVE(Init, describePointer(result, which, address));
}
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *which,
                                void **results, CUdeviceptr address) {
  SERVE(Init, for (unsigned i = 0; i < count; ++i)
                  describePointer(results[i], which[i], address));
}
CUresult cuMemGetAddressRange(CUdeviceptr *base, size_t *bytes,
                              CUdeviceptr address) {
  SERVE(Context, auto *found = allocationAround(address);
        if (!found) return CUDA_ERROR_NOT_FOUND; *base = found->first;
        *bytes = found->second.bytes; return CUDA_SUCCESS);
}
CUresult cuIpcGetMemHandle(CUipcMemHandle *handle, CUdeviceptr address) {
  SERVE(Context, *handle = {};
        std::memcpy(handle->reserved, &address, sizeof address));
}
CUresult cuIpcOpenMemHandle(CUdeviceptr *address, CUipcMemHandle handle,
                            unsigned flags) {
  SERVE(Context, return openHandle(address, handle));
}
CUresult cuIpcCloseMemHandle(CUdeviceptr address) {
  SERVE(Context, --state.liveObjects);
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
  SERVE(Context, void *memory = nullptr;
        CUresult result = allocate(&memory, bytes);
        *address = reinterpret_cast<CUdeviceptr>(memory); return result);
}
CUresult cuMemAllocManaged(CUdeviceptr *address, size_t bytes, unsigned flags) {
  CUresult result = cuMemAlloc(address, bytes);
  if (result == CUDA_SUCCESS)
    standIn().allocations.at(*address).isManaged = true;
  return result;
}
CUresult cuMemGetInfo(size_t *free, size_t *total) {
  SERVE(Context, *free = *total = size_t(1) << 30);
}
CUresult cuMemFree(CUdeviceptr address) {
  SERVE(Context, doQueuedWork(); release(reinterpret_cast<void *>(address)));
}
CUresult cuMemHostAlloc(void **memory, size_t bytes, unsigned flags) {
  SERVE(Context, return allocate(memory, bytes, CU_MEMORYTYPE_HOST));
}
CUresult cuMemFreeHost(void *memory) { SERVE(Context, release(memory)); }
CUresult cuMemHostGetDevicePointer(CUdeviceptr *address, void *memory,
                                   unsigned flags) {
  SERVE(Context, *address = reinterpret_cast<CUdeviceptr>(memory));
}
CUresult cuMemHostRegister(void *memory, size_t bytes, unsigned flags) {
  auto add = [&](StandInDriver &state) {
    if (!state.canRegister)
      return CUDA_ERROR_OUT_OF_MEMORY;
    state.registered[reinterpret_cast<CUdeviceptr>(memory)] = bytes;
    ++state.liveObjects;
    return CUDA_SUCCESS;
  };
  return serve(__func__, Needs::Context, add);
}
CUresult cuMemHostUnregister(void *memory) {
  SERVE(Context, state.registered.erase(reinterpret_cast<CUdeviceptr>(memory));
        --state.liveObjects);
}
CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes,
                       CUstream stream) {
  SERVE(Context, return startCopy(to, from, bytes));
}
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes,
                         CUstream stream) {
  SERVE(Context, std::memset(reinterpret_cast<void *>(to), value, bytes));
}
CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes) {
  SERVE(Context, std::memcpy(reinterpret_cast<void *>(to), from, bytes));
}
CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes) {
  SERVE(Context, std::memcpy(to, reinterpret_cast<void *>(from), bytes));
}
CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t bytes) {
  SERVE(Context, std::memset(reinterpret_cast<void *>(to), value, bytes));
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count,
                            CUjit_option *options, void **values) {
  SERVE(Context, return loadModule(module, static_cast<const char *>(image),
                                   count, options, values));
}
CUresult cuModuleUnload(CUmodule module) {
  SERVE(Context, delete &moduleOf(module); --state.liveObjects);
}
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module,
                             const char *name) {
  SERVE(Context, *function = reinterpret_cast<CUfunction>(module);
        return successIf(moduleOf(module).code.starts_with("\177ELF") ||
                             moduleOf(module).code.find(name) !=
                                 std::string::npos,
                         CUDA_ERROR_NOT_FOUND));
}
CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *bytes, CUmodule module,
                           const char *name) {
  SERVE(Context, *bytes = sizeof(Module::global);
        *address = reinterpret_cast<CUdeviceptr>(moduleOf(module).global));
}
CUresult cuFuncGetAttribute(int *value, CUfunction_attribute which,
                            CUfunction function) {
  SERVE(Context, *value = attributeOf(which));
}
CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute which,
                            int value) {
  SERVE(Context, moduleOf(function).maxDynamicShared = value;
        return successIf(value + state.staticSharedBytes <= optInSharedBytes,
                         CUDA_ERROR_INVALID_VALUE));
}
CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY,
                        unsigned gridZ, unsigned blockX, unsigned blockY,
                        unsigned blockZ, unsigned shared, CUstream stream,
                        void **parameters, void **extra) {
  auto launch = [&](StandInDriver &state) {
    Module &module = moduleOf(function);
    if (int(shared) > module.maxDynamicShared)
      return CUDA_ERROR_INVALID_VALUE;
    lastLaunchStream = stream;
    if (state.onLaunch)
      state.onLaunch({{gridX, gridY, gridZ, blockX, blockY, blockZ, shared},
                      parameters,
                      module.global,
                      stream});
    return CUDA_SUCCESS;
  };
  return serve(__func__, Needs::Context, launch);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned gridX,
                                   unsigned gridY, unsigned gridZ,
                                   unsigned blockX, unsigned blockY,
                                   unsigned blockZ, unsigned shared,
                                   CUstream stream, void **parameters) {
  SERVE(Context,
        return cuLaunchKernel(function, gridX, gridY, gridZ, blockX, blockY,
                              blockZ, shared, stream, parameters, nullptr));
}
CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks,
                                                     CUfunction function,
                                                     int threads,
                                                     size_t shared) {
  SERVE(Context, *blocks = residentBlocks(threads, shared));
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  SERVE(Context, return allocate(reinterpret_cast<void **>(stream), 1));
}
CUresult cuStreamDestroy(CUstream stream) {
  SERVE(Context, state.isCaptureSpoilt |= isCapturing(stream); release(stream));
}
CUresult cuStreamGetFlags(CUstream stream, unsigned *flags) {
  SERVE(Context, state.isCaptureSpoilt |= isCapturing(stream);
        *flags = state.nonBlockingStreams.contains(stream)
                     ? CU_STREAM_NON_BLOCKING
                     : CU_STREAM_DEFAULT);
}
CUresult cuStreamQuery(CUstream stream) {
  SERVE(Context, return successIf(state.queue.empty(), CUDA_ERROR_NOT_READY));
}
CUresult cuStreamSynchronize(CUstream stream) {
  SERVE(Context, if (!stream) doQueuedWork();
        while (!state.transfers.empty()) doOneTransfer());
}
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  SERVE(Context, if (state.capturedEvents.contains(event))
                     state.forkedStreams.insert(stream));
}
CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback callback,
                             void *user, unsigned flags) {
  SERVE(Context, state.queue.emplace_back(
                     [=] { callback(stream, CUDA_SUCCESS, user); }));
}
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
  SERVE(Context, *status = CUstreamCaptureStatus(isCapturing(stream)));
}
CUresult cuStreamGetCaptureInfo_v2(CUstream stream,
                                   CUstreamCaptureStatus *status,
                                   cuuint64_t *id, CUgraph *graph,
                                   const CUgraphNode **last, size_t *count) {
  SERVE(Context, *status = CUstreamCaptureStatus(isCapturing(stream));
        *id = state.captureId);
}
CUresult cuUserObjectCreate(CUuserObject *object, void *user, CUhostFn destroy,
                            unsigned references, unsigned flags) {
  SERVE(Context, state.userObjects.emplace_back([=] { destroy(user); }));
}
CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject object,
                                 unsigned count, unsigned flags) {
  SERVE(Context, );
}
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
  std::swap(*mode, standIn().captureMode);
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  SERVE(Context, *event = reinterpret_cast<CUevent>(++state.lastEvent);
        ++state.liveObjects);
}
CUresult cuEventDestroy(CUevent event) { SERVE(Context, --state.liveObjects); }
CUresult cuEventRecord(CUevent event, CUstream stream) {
  SERVE(Context, if (isCapturing(stream)) state.capturedEvents.insert(event);
        if (!state.transfers.empty() && !state.transfers.back().event)
            state.transfers.back()
                .event = event);
}
CUresult cuEventQuery(CUevent event) {
  if (!followsTransfer(event))
    return cuStreamQuery(nullptr);
  doOneTransfer();
  return CUDA_ERROR_NOT_READY;
}
CUresult cuEventSynchronize(CUevent event) { SERVE(Context, doQueuedWork()); }
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent stop) {
  SERVE(Context, *milliseconds = 250);
}
}
#pragma GCC visibility pop
