#include "Helpers/Fails.h"
#include "Helpers/StandInDriver.h"

#include "kjit/Host/Selection.h"

using namespace kjit;
using testing::ElementsAre;
using testing::IsEmpty;

namespace {
struct Contexts : testing::Test {
  Contexts() {
    standIn() = {.gpus = 3};
    devices = selectDevices(DeviceRequest::Cuda).devices;
  }

  std::unique_ptr<DeviceSet> devices;
};
} // namespace

TEST_F(Contexts, TheCurrentDeviceIsAskedOfTheDriver) {
  EXPECT_EQ(devices->active(), nullptr);
  EXPECT_EQ(devices->current(), devices->open(0));
  CUcontext other = nullptr;
  cuDevicePrimaryCtxRetain(&other, 2);
  cuCtxSetCurrent(other);
  std::shared_ptr<Device> followed = devices->current();
  EXPECT_EQ(followed, devices->open(2));
  EXPECT_EQ(followed->ordinal(), 2);
  EXPECT_FAILS(devices->open(3), "no-such-device", "has 3 devices");
}

TEST_F(Contexts, AContextOfAnotherLibraryIsUsedAndLeftAsItWas) {
  int storage = 0;
  auto *foreign = reinterpret_cast<CUcontext>(&storage);
  std::shared_ptr<Device> adopted =
      devices->adopt(reinterpret_cast<uintptr_t>(foreign));
  EXPECT_THAT(standIn().contextStack, IsEmpty());
  EXPECT_THAT(standIn().activePrimaries, IsEmpty());

  cuCtxPushCurrent(foreign);
  EXPECT_EQ(devices->current(), adopted);
  devices->push(*devices->open(0));
  EXPECT_NE(devices->current(), adopted);
  Buffer buffer = adopted->memory().allocate(4 << 20);
  EXPECT_EQ(standIn().allocations.at(buffer.data()).context, foreign);
  devices->activate(nullptr);
  EXPECT_THAT(standIn().contextStack, ElementsAre(foreign));
}

TEST_F(Contexts, AResetLosesTheOldDeviceAndStartsANewOne) {
  std::shared_ptr<Device> old = devices->current();
  Buffer buffer = old->memory().allocate(8);
  auto function = old->loader().loadForeign("entry", "entry");
  cuDevicePrimaryCtxReset(0);

  std::shared_ptr<Device> fresh = devices->current();
  EXPECT_NE(fresh, old);
  EXPECT_EQ(fresh, devices->open(0));
  EXPECT_NO_THROW(fresh->memory().allocate(8));
  EXPECT_FAILS(function->launch({}, {}), "context-lost", "reset or destroyed");

  standIn().calls.clear();
  buffer = {};
  function.reset();
  old.reset();
  EXPECT_THAT(standIn().calls,
              testing::Each(testing::AnyOf(
                  "cuCtxGetCurrent", "cuCtxGetId", "cuPointerGetAttributes",
                  testing::StartsWith("cuDevicePrimaryCtxRelease"))));
}

TEST_F(Contexts, ALaunchAsksOnlyWhichContextIsCurrent) {
  auto function = devices->current()->loader().loadForeign("entry", "entry");
  standIn().calls.clear();
  function->launch({}, {});
  EXPECT_THAT(standIn().calls,
              ElementsAre("cuCtxGetCurrent", "cuCtxGetId", "cuLaunchKernel"));
}

TEST_F(Contexts, MemoryOfAnotherGpuIsKnownUnlessItIsAPeers) {
  Buffer buffer = devices->open(1)->memory().allocate(8);
  EXPECT_EQ(devices->open(0)->memory().otherGpuOf(buffer.data()), 1);
  EXPECT_EQ(devices->open(1)->memory().otherGpuOf(buffer.data()), std::nullopt);
  devices->open(0)->sharing().enablePeerAccess(*devices->open(1));
  EXPECT_EQ(devices->open(0)->memory().otherGpuOf(buffer.data()), std::nullopt);
}

TEST_F(Contexts, AHandleNamesAPlaceInsideThePool) {
  std::shared_ptr<Device> device = devices->open(0);
  Buffer first = device->memory().allocate(1000);
  Buffer second = device->memory().allocate(1000);
  IpcHandle handle = device->sharing().exportMemory(second.data() + 16);
  EXPECT_EQ(handle.offset,
            second.data() + 16 -
                device->sharing().allocationAround(first.data()).start);

  int before = standIn().liveObjects;
  EXPECT_EQ(device->sharing().importMemory(handle, 8).data(),
            second.data() + 16);
  // To the stand-in, this makes it another process's.
  handle.bytes.back() = 1;
  EXPECT_EQ(device->sharing().importMemory(handle, 8).data(),
            second.data() + 16);
  EXPECT_FAILS(device->sharing().importMemory(handle, 2 << 20), "ipc-range",
               "too few");
  EXPECT_EQ(standIn().liveObjects, before);
  EXPECT_FAILS(openCpuDevice()->sharing().exportMemory(0), "needs-gpu",
               "share memory");
}
