#include "kjit/Host/KeptArrays.h"

#include "Core/DeviceHeap.h"

#include "kjit/Compiler/LiveFunction.h"
#include "kjit/Compiler/Program.h"
#include "kjit/Host/Launch/Kernel.h"
#include "kjit/Runtime/Kept.h"
#include "kjit/Support/Text.h"

#include <algorithm>
#include <cstring>

using namespace kjit;
using runtime::KeptRecord;
using runtime::KeptStatus;

/// Counts and the heap's bitmap change only by the device's own atomics, since
/// another thread may launch a kernel at any time.
static constexpr const char *actorSource = R"(def kept_arrays(action, values):
    i = cuda.grid(1)
    if i < values.size:
        if action == 0:
            values[i] = cuda._handle.release(values[i])
        elif action == 1:
            values[i] = cuda._handle.pin(values[i])
        else:
            values[i] = cuda._handle.unpin(values[i])
)";

namespace {

enum class Action : uint8_t { Release, Pin, Unpin };

struct ActorNames final : Namespace {
  std::optional<Object> lookup(std::string_view name) override {
    if (name != "cuda")
      return std::nullopt;
    return Object{.kind = Object::Kind::Library, .text = "numba.cuda"};
  }
  std::vector<std::string> names() override { return {}; }
};

} // namespace

static Specialization specializeActor() {
  auto function = std::make_shared<LiveFunction>();
  function->source = std::make_shared<SourceText>("<kept arrays>", actorSource);
  function->line = 1;
  function->globals = function->defaults = std::make_shared<ActorNames>();
  return specialize(
      function, {"kept_arrays", parseSignature("void(int64, int64[::1])")}, {});
}

[[noreturn]] static void refuseHandle(int64_t handle) {
  throw Error("stale-handle"_diag,
              concat(handle, " is not the handle of a kept array on this "
                             "device, or it has been released"));
}

struct KeptArrays::State {
  /// Replaces each value by its result. A kernel's error is left to the caller.
  void act(Action action, std::span<int64_t> values) {
    std::call_once(compiled, [&] { actor.emplace(device, specializeActor()); });
    constexpr int64_t block = 128;
    auto count = std::ssize(values);
    auto onHost = reinterpret_cast<uint64_t>(values.data());
    Buffer buffer = device->memory().borrowScratch(values.size_bytes());
    Argument arguments[] = {
        Scalar::ofInt64(int64_t(action)),
        ArrayView::contiguous(buffer.data(), dtype::int64, {count})};
    device->streams().enqueueCopy(buffer.data(), onHost, values.size_bytes(),
                                  0);
    actor->launch({{(count + block - 1) / block}, {block}}, arguments);
    device->streams().enqueueCopy(onHost, buffer.data(), values.size_bytes(),
                                  0);
    device->waitUntilIdle();
    device->memory().returnScratch(std::move(buffer));
  }

  std::shared_ptr<Device> device;
  std::once_flag compiled;
  std::optional<Kernel> actor;
};

KeptArrays::KeptArrays(std::shared_ptr<Device> device)
    : state(std::make_shared<State>(std::move(device))) {}

static DeviceHeap &heapOf(Device &device) {
  return static_cast<DeviceHeap &>(device.heap());
}

/// The array, and its owner.
static std::pair<ArrayView, DevicePointer> readRecord(Device &device,
                                                      int64_t handle) {
  device.synchronize();
  runtime::HeapLayout heap = heapOf(device).layout();
  auto address = reinterpret_cast<DevicePointer>(recordOf(heap, handle));
  if (!address)
    refuseHandle(handle);

  struct {
    KeptRecord record;
    int64_t shape[HostArray::maxRank];
  } found{};
  DevicePointer end = reinterpret_cast<DevicePointer>(heap.units) +
                      heap.numUnits * runtime::heapUnitBytes;
  device.memory().copyToHost({reinterpret_cast<std::byte *>(&found),
                              std::min(sizeof found, end - address)},
                             address);
  const auto *text = reinterpret_cast<const char *>(&found.record.dtype);
  std::optional<ScalarType> element = ScalarType::fromTypeString(
      {text, strnlen(text, sizeof found.record.dtype)});
  if (found.record.tag != runtime::tagOf(handle) || !element ||
      found.record.rank > HostArray::maxRank)
    refuseHandle(handle);
  return {ArrayView::contiguous(
              reinterpret_cast<DevicePointer>(found.record.data), *element,
              {found.shape, found.shape + found.record.rank}),
          reinterpret_cast<DevicePointer>(found.record.owner)};
}

ArrayView KeptArrays::find(int64_t handle) const {
  return readRecord(*state->device, handle).first;
}

KeptArrays::View KeptArrays::view(int64_t handle) const {
  auto [array, address] = readRecord(*state->device, handle);
  heapOf(*state->device).addView(address);
  std::shared_ptr<void> noted(nullptr,
                              [state = state, address = address](void *) {
                                heapOf(*state->device).removeView(address);
                              });
  int64_t owner = handle;
  state->act(Action::Pin, {&owner, 1});
  if (owner == int64_t(KeptStatus::Stale))
    refuseHandle(handle);
  auto unpin = [state = state, owner, noted](void *) mutable {
    try {
      state->act(Action::Unpin, {&owner, 1});
    } catch (const std::exception &) {
      // The context is gone, and the heap with it.
      return;
    }
  };
  size_t bytes = HostArray::bytesFor(array.element, array.shape).value_or(0);
  auto *data = reinterpret_cast<void *>(array.data);
  // A kernel on any stream may still use the view.
  auto retire = [device = state->device,
                 pin = std::shared_ptr<void>(data, unpin)](void *) mutable {
    device->memory().retire(std::move(pin));
  };
  Buffer reference({data, std::move(retire)}, bytes);
  return {std::move(array), std::move(reference)};
}

HostArray KeptArrays::copy(int64_t handle) const {
  ArrayView array = find(handle);
  HostArray result(array.element, array.shape);
  state->device->memory().copyToHost(result.bytes(), array.data);
  return result;
}

void KeptArrays::release(std::span<const int64_t> handles) const {
  state->device->synchronize();
  if (handles.empty())
    return;
  std::vector<int64_t> statuses(handles.begin(), handles.end());
  state->act(Action::Release, statuses);
  auto bad = std::ranges::find(statuses, int64_t(KeptStatus::Stale));
  if (bad != statuses.end())
    refuseHandle(handles[bad - statuses.begin()]);
}
