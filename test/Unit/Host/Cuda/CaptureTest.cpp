// What is freed, and when, while a graph is captured or a callback is pending.

#include "Helpers/Fails.h"
#include "Helpers/StandInDriver.h"

#include "kjit/Host/Selection.h"

using namespace kjit;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

namespace {
struct Captures : testing::Test {
  Captures() {
    standIn() = {};
    device = openCudaDevice();
    stream = device->streams().create();
    handle = stream->handle();
  }
  ~Captures() override {
    standInDestroyGraphs();
    device->memory().releaseRetired();
    stream.reset();
    device.reset();
    EXPECT_EQ(standIn().liveObjects, 0);
  }

  void beginCapture() const {
    standInBeginCapture(reinterpret_cast<CUstream>(handle));
  }
  std::shared_ptr<Function> load() const {
    return device->loader().load({.code = "entry"}, {"k", "entry"});
  }
  /// One of everything that can be freed.
  auto makeGarbage() {
    return std::tuple(load(), device->memory().allocate(size_t(600) << 20),
                      device->memory().allocateOn(handle, 8),
                      device->memory().allocatePinned(8, {}),
                      device->memory().allocateManaged(8, true),
                      device->memory().pin(host, {}),
                      device->streams().create(),
                      device->streams().createEvent(false));
  }
  static auto count(const char *call) {
    return std::ranges::count(standIn().calls, call);
  }

  std::shared_ptr<Device> device;
  std::optional<Stream> stream;
  StreamHandle handle;
  std::array<std::byte, 8> host{};
};
} // namespace

TEST_F(Captures, OneThatKjitHasNoPartInSurvives) {
  Stream theirs = device->streams().create();
  standInBeginCapture(reinterpret_cast<CUstream>(theirs.handle()));
  bool hasWaited = false;
  {
    auto garbage = makeGarbage();
    standIn().queue.emplace_back([&] { hasWaited = true; });
  }
  device->streams().synchronize(0);
  EXPECT_TRUE(standInEndCapture());
  EXPECT_TRUE(hasWaited);
  EXPECT_EQ(count("cuModuleUnload"), 1);
}

TEST_F(Captures, NothingIsFreedUntilTheEnd) {
  std::optional garbage = makeGarbage();
  beginCapture();
  device->streams().enqueueFill(0, 0, 0, handle);
  standIn().calls.clear();
  garbage.reset();
  device->memory().resource()->trim();
  device->memory().releaseRetired();
  for (const char *part : {"Free", "Unload", "Unregister", "Destroy", "Synch"})
    EXPECT_THAT(standIn().calls, Not(Contains(HasSubstr(part))));
  EXPECT_TRUE(standInEndCapture());
  device->memory().releaseRetired();
  EXPECT_EQ(count("cuModuleUnload"), 1);
  EXPECT_EQ(count("cuMemHostUnregister"), 1);
}

TEST_F(Captures, AGraphKeepsItsModulesAndObjects) {
  auto object = std::make_shared<int>();
  std::weak_ptr<int> watched = object;
  device->streams().keepForGraph(handle, object);
  EXPECT_EQ(object.use_count(), 1);

  beginCapture();
  load()->launch({.stream = handle}, {});
  device->streams().keepForGraph(handle, std::exchange(object, nullptr));
  EXPECT_TRUE(standInEndCapture());
  device->memory().releaseRetired();
  EXPECT_EQ(count("cuModuleUnload"), 0);
  EXPECT_FALSE(watched.expired());

  standIn().calls.clear();
  standInDestroyGraphs();
  EXPECT_THAT(standIn().calls, testing::IsEmpty());
  device->memory().releaseRetired();
  EXPECT_EQ(count("cuModuleUnload"), 1);
  EXPECT_TRUE(watched.expired());
}

TEST_F(Captures, WhatWouldSpoilOneIsRefused) {
  beginCapture();
  EXPECT_FAILS(device->streams().synchronize(handle), "wait-in-capture",
               "after");
  EXPECT_FAILS(device->synchronize(), "wait-in-capture", "after");
  EXPECT_FAILS(device->streams().addCallback(handle, [](int) {}),
               "callback-in-capture", "after the graph's launch");
  EXPECT_FALSE(device->streams().isKnownIdle());
  EXPECT_TRUE(standInEndCapture());
  EXPECT_NO_THROW(device->synchronize());
}

TEST_F(Captures, NoDestructorWaitsForACallback) {
  std::optional garbage = makeGarbage();
  std::shared_ptr<Function> function = load();
  bool wasCalled = false;
  device->streams().addCallback(handle, [&](int status) {
    wasCalled = true;
    size_t before = standIn().calls.size();
    function.reset();
    EXPECT_FAILS(device->memory().allocate(8), "device-in-callback",
                 "another thread");
    EXPECT_EQ(standIn().calls.size(), before);
  });
  garbage.reset();
  EXPECT_FALSE(wasCalled);
  device->memory().releaseRetired();
  EXPECT_TRUE(wasCalled);
  EXPECT_FALSE(PendingCallback::any());
  device->memory().releaseRetired();
  EXPECT_EQ(count("cuModuleUnload"), 2);
}

TEST_F(Captures, ABatchOfFreesWaitsOnce) {
  std::vector<Buffer> buffers(5);
  std::ranges::generate(buffers, [&] { return device->memory().allocate(8); });
  standIn().calls.clear();
  device->memory().releaseRetired([&] { buffers.clear(); });
  EXPECT_EQ(count("cuMemFree_v2"), 1);
}
