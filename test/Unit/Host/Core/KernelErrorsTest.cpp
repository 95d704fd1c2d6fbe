#include "Helpers/Fails.h"
#include "Helpers/StandInDriver.h"

#include "kjit/Host/Selection.h"
#include "kjit/Runtime/NRT.h"

using namespace kjit;

namespace {
/// Its kernel fails at once, with its one parameter in the message.
struct KernelErrors : testing::Test {
  KernelErrors() {
    standIn() = {};
    standIn().onLaunch = [this](const StandInDriver::Launch &launch) {
      auto parameter = [&](int index) {
        return *static_cast<uint64_t *>(launch.parameters[index]);
      };
      replay = [link = *static_cast<runtime::ModuleLink *>(launch.global),
                code = parameter(0), ticket = parameter(1)] {
        runtime::NRT_module = link;
        runtime::NRT_report_error(runtime::NRT_claim_error(ticket), 0, 0, 0, 0,
                                  0, 0, 0, code, 0, 0, 0);
        runtime::NRT_module = {};
      };
      if (!standIn().capturingStream)
        replay();
    };
    device = openCudaDevice();
    function = device->loader().load(
        {.code = "entry",
         .errorSites = {{"ValueError", {"code ", "."}, {dtype::int64}}},
         .usesRuntime = true,
         .takesTicket = true},
        {"k", "entry"});
  }

  void fail(StreamHandle stream, uint64_t code) const {
    function->launch({.stream = stream}, {&code, 1});
  }

  /// The message of what the wait throws.
  std::string waitFor(StreamHandle stream) const {
    try {
      device->streams().synchronize(stream);
    } catch (const KernelError &error) {
      return error.details().message;
    }
    return "";
  }

  static StreamHandle nonBlockingStream(StreamHandle handle) {
    standIn().nonBlockingStreams.insert(reinterpret_cast<CUstream>(handle));
    return handle;
  }

  std::shared_ptr<Device> device;
  std::shared_ptr<Function> function;
  std::function<void()> replay;
};
} // namespace

TEST_F(KernelErrors, StayWithANonBlockingStream) {
  StreamHandle apart = nonBlockingStream(0x100);
  fail(apart, 1);
  EXPECT_EQ(waitFor(0), "");
  fail(0, 2);
  device->streams().enqueueFill(0, 0, 0, apart);
  EXPECT_EQ(waitFor(apart), "code 1.");
  EXPECT_EQ(waitFor(apart), "");
  device->streams().order(0, apart);
  EXPECT_EQ(waitFor(apart), "code 2.");
}

TEST_F(KernelErrors, FollowTheKindOfStreamThatAHandleNamesNow) {
  constexpr StreamHandle reused = 0x100;
  fail(reused, 1);
  EXPECT_EQ(waitFor(0), "code 1.");
  fail(nonBlockingStream(reused), 2);
  EXPECT_EQ(waitFor(0), "");
  EXPECT_EQ(waitFor(reused), "code 2.");
  standIn().nonBlockingStreams.clear();
  fail(reused, 3);
  EXPECT_EQ(waitFor(0), "code 3.");
}

TEST_F(KernelErrors, PassFromTheDefaultStreamToABlockingOne) {
  Stream stream = device->streams().create();
  fail(0, 1);
  device->streams().enqueueFill(0, 0, 0, stream.handle());
  fail(0, 2);
  EXPECT_EQ(waitFor(stream.handle()), "code 1.");
  EXPECT_EQ(waitFor(stream.handle()), "");
  EXPECT_EQ(waitFor(0), "code 2.");
}

TEST_F(KernelErrors, PassThroughABlockingStreamToTheDefaultOne) {
  StreamHandle apart = nonBlockingStream(0x100);
  Stream between = device->streams().create();
  fail(apart, 1);
  device->streams().order(apart, between.handle());
  fail(apart, 2);
  EXPECT_EQ(waitFor(0), "code 1.");
  EXPECT_EQ(waitFor(0), "");
  EXPECT_EQ(waitFor(apart), "code 2.");
}

TEST_F(KernelErrors, OfMoreStreamsThanSlotsAllArrive) {
  constexpr StreamHandle streams = runtime::errorSlots + 100;
  for (StreamHandle index = 1; index <= streams; ++index)
    fail(nonBlockingStream(index << 8), index);
  for (StreamHandle index = streams; index; --index)
    ASSERT_EQ(waitFor(index << 8), "code " + std::to_string(index) + ".");
}

TEST_F(KernelErrors, ComeFromEachReplayOfAGraph) {
  Stream source = device->streams().create();
  standInBeginCapture(reinterpret_cast<CUstream>(source.handle()));
  fail(source.handle(), 1);
  EXPECT_TRUE(standInEndCapture());
  StreamHandle other = nonBlockingStream(0x100);
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(waitFor(other), "");
    replay();
    EXPECT_EQ(waitFor(other), "code 1.");
  }
  standInDestroyGraphs();
  device->memory().releaseRetired();
}

TEST_F(KernelErrors, AreTrackedWithoutSpoilingAnotherLibrarysCapture) {
  StreamHandle foreign = nonBlockingStream(0x100);
  std::unique_ptr<Event> event = device->streams().createEvent(/*timed=*/false);
  standInBeginCapture(reinterpret_cast<CUstream>(foreign));
  fail(foreign, 1);
  device->streams().enqueueFill(0, 0, 0, foreign);
  event->record(foreign);
  event->delay(foreign);
  EXPECT_FAILS(waitFor(foreign), "wait-in-capture", "after the capture");
  EXPECT_TRUE(standInEndCapture());
  standInDestroyGraphs();
  device->memory().releaseRetired();
}

TEST_F(KernelErrors, AreLeftForTheEndEvenByALostContext) {
  fail(0x100, 1);
  fail(0x100, 2);
  fail(0x200, 3);
  EXPECT_EQ(waitFor(0x300), "");
  cuDevicePrimaryCtxReset(0);
  std::vector<KernelError> left = device->takeKernelErrors();
  ASSERT_EQ(left.size(), 2U);
  EXPECT_EQ(left[0].details().message, "code 1.");
  EXPECT_EQ(left[1].details().message, "code 3.");
  EXPECT_THAT(device->takeKernelErrors(), testing::IsEmpty());
}
