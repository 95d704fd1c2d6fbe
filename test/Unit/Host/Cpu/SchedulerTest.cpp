#include "Cpu/GridRunner.h"
#include "Helpers/Fails.h"

#include <atomic>
#include <numeric>
#include <sys/wait.h>
#include <unistd.h>

using namespace kjit;
using namespace kjit::runtime;
using testing::Each;
using testing::ElementsAre;

static constexpr U32 allLanes = ~U32(0);

static U32 flatten(const U32 (&index)[3], const U32 (&size)[3]) {
  return (index[2] * size[1] + index[1]) * size[0] + index[0];
}

namespace {
using Body = std::function<void(const CpuThread *)>;

struct Scheduler : testing::Test {
  void launch(const LaunchConfig &config, bool cooperate, const Body &body) {
    auto entry = [](const CpuThread *thread, const U64 *parameters) {
      (*reinterpret_cast<const Body *>(parameters[0]))(thread);
    };
    U64 parameters[] = {reinterpret_cast<U64>(&body)};
    runner.run({entry, cooperate, 4096, {"k.py", 5, 1}}, config, parameters);
  }

  /// What each thread of one block returns, given its index.
  std::vector<U32>
  perThread(int64_t threads,
            const std::function<U32(const CpuThread *, U32)> &body) {
    std::vector<U32> results(threads);
    launch({{}, {threads}}, true, [&](const CpuThread *thread) {
      results[thread->threadIdx[0]] = body(thread, thread->threadIdx[0]);
    });
    return results;
  }

  GridRunner runner{3};
};
} // namespace

TEST_F(Scheduler, RunsEveryBlockOnce) {
  std::vector<std::atomic<int>> runs(size_t(37) * 101 * 13);
  launch({{37, 101, 13}, {256}}, false, [&](const CpuThread *thread) {
    EXPECT_LE(thread->blockIdx[0] + thread->blockCount, thread->gridDim[0]);
    for (U32 block = 0; block < thread->blockCount; ++block)
      ++runs.at(flatten(thread->blockIdx, thread->gridDim) + block);
  });
  EXPECT_EQ(std::count(runs.begin(), runs.end(), 1), runs.size());
}

TEST_F(Scheduler, RunsEveryThreadOnce) {
  std::vector<std::atomic<int>> runs(size_t(24) * 105);
  launch({{2, 3, 4}, {3, 5, 7}}, true, [&](const CpuThread *thread) {
    ++runs.at(flatten(thread->blockIdx, thread->gridDim) * 105 +
              flatten(thread->threadIdx, thread->blockDim));
  });
  EXPECT_EQ(std::count(runs.begin(), runs.end(), 1), runs.size());
}

TEST_F(Scheduler, BarriersOrderEachBlocksSharedMemory) {
  std::vector<U32> sums(20);
  launch({{20}, {1024}, 4096}, true, [&](const CpuThread *thread) {
    auto *partial = static_cast<U32 *>(thread->staticShared);
    auto *staged = static_cast<U32 *>(thread->dynamicShared);
    U32 i = thread->threadIdx[0];
    staged[i] = i + thread->blockIdx[0];
    kjitCpuBarrier(thread, BarrierKind::Plain, 0);
    partial[i] = staged[1023 - i];
    for (U32 half = 512; half; half /= 2) {
      kjitCpuBarrier(thread, BarrierKind::Plain, 0);
      if (i >= half)
        return;
      partial[i] += partial[i + half];
    }
    sums[thread->blockIdx[0]] = partial[0];
  });
  for (U32 block = 0; block < sums.size(); ++block)
    EXPECT_EQ(sums[block], 1023 * 512 + 1024 * block);
}

TEST_F(Scheduler, BarriersReduceOverLiveThreads) {
  auto reduce = [&](BarrierKind kind, U32 trueBelow) {
    std::vector<U32> results = perThread(70, [&](const CpuThread *self, U32 i) {
      kjitCpuBarrier(self, BarrierKind::Count, 1);
      return i >= 50 ? 0 : kjitCpuBarrier(self, kind, i < trueBelow ? 2 : 0);
    });
    results.resize(50);
    return results;
  };
  EXPECT_THAT(reduce(BarrierKind::Count, 40), Each(40));
  EXPECT_THAT(reduce(BarrierKind::All, 50), Each(1));
  EXPECT_THAT(reduce(BarrierKind::All, 49), Each(0));
  EXPECT_THAT(reduce(BarrierKind::Any, 1), Each(1));
  EXPECT_THAT(reduce(BarrierKind::Any, 0), Each(0));
}

TEST_F(Scheduler, ShufflesStayInTheirWarp) {
  auto shuffle = [&](ShuffleKind kind, U32 lane) {
    std::vector<U32> all = perThread(64, [&](const CpuThread *self, U32 i) {
      return kjitCpuShuffle(self, kind, allLanes, 100 + i, lane);
    });
    return std::vector{all[0], all[5], all[31], all[32], all[63]};
  };
  EXPECT_THAT(shuffle(ShuffleKind::Index, 35),
              ElementsAre(103, 103, 103, 135, 135));
  EXPECT_THAT(shuffle(ShuffleKind::Up, 5),
              ElementsAre(100, 100, 126, 132, 158));
  EXPECT_THAT(shuffle(ShuffleKind::Down, 26),
              ElementsAre(126, 131, 131, 158, 163));
  EXPECT_THAT(shuffle(ShuffleKind::Xor, 33),
              ElementsAre(101, 104, 130, 133, 162));
}

TEST_F(Scheduler, VotesLeaveOutAbsentLanes) {
  auto vote = [&](VoteKind kind, U32 trueLanes) {
    // The second warp has five lanes, and the last of them ends at once.
    return perThread(37, [&](const CpuThread *self, U32 i) {
      return i == 36
                 ? 0
                 : kjitCpuVote(self, kind, allLanes, trueLanes >> i % 32 & 1);
    })[32];
  };
  EXPECT_EQ(vote(VoteKind::Ballot, 0xF5), 0x5U);
  EXPECT_EQ(vote(VoteKind::All, 0xF), 1U);
  EXPECT_EQ(vote(VoteKind::All, 0x7), 0U);
  EXPECT_EQ(vote(VoteKind::Any, 0x8), 1U);
  EXPECT_EQ(vote(VoteKind::Any, 0xF0), 0U);
  EXPECT_EQ(vote(VoteKind::Uniform, 0xF), 1U);
  EXPECT_EQ(vote(VoteKind::Uniform, 0), 1U);
  EXPECT_EQ(vote(VoteKind::Uniform, 1), 0U);
}

TEST_F(Scheduler, SeveralMasksAreInFlightInOneWarp) {
  // Odd lanes wait with the full mask while even ones work among themselves.
  std::vector<U32> results = perThread(32, [](const CpuThread *self, U32 i) {
    U32 sum = i;
    if (i % 2 == 0)
      for (U32 distance = 16; distance > 1; distance /= 2)
        sum +=
            kjitCpuShuffle(self, ShuffleKind::Xor, 0x55555555, sum, distance);
    return kjitCpuShuffle(self, ShuffleKind::Index, allLanes, sum, 6);
  });
  EXPECT_THAT(results, Each(240));
}

TEST_F(Scheduler, PollingThreadsLetOthersRun) {
  std::atomic<U32> turn = 0;
  std::vector<U32> order;
  // Blocks take their turns in order, and the threads of each in reverse.
  launch({{8}, {40}}, true, [&](const CpuThread *thread) {
    U32 mine = thread->blockIdx[0] * 40 + 39 - thread->threadIdx[0];
    while (turn != mine)
      kjitCpuYield(thread);
    order.push_back(mine);
    ++turn;
  });
  std::vector<U32> expected(320);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(order, expected);
}

TEST_F(Scheduler, ThreadsHaveRoomForLargeLocalArrays) {
  auto body = [](const CpuThread *self, U32 i) {
    volatile U32 local[size_t(512) * 1024 / sizeof(U32)];
    for (volatile U32 &item : local)
      item = i;
    kjitCpuBarrier(self, BarrierKind::Plain, 0);
    return local[0] + local[std::size(local) - 1];
  };
  EXPECT_THAT(perThread(4, body), ElementsAre(0, 2, 4, 6));
}

TEST_F(Scheduler, ADeadlockIsAnErrorAndTheRunnerGoesOn) {
  auto split = [](const CpuThread *self, U32 i) {
    return i == 40 ? kjitCpuVote(self, VoteKind::Ballot, allLanes, 1)
                   : kjitCpuBarrier(self, BarrierKind::Plain, 0);
  };
  EXPECT_FAILS(
      perThread(64, split), "deadlock",
      "k.py:5:1: error: deadlock: thread (40, 0, 0) of block (0, 0, 0) "
      "is in a vote or syncwarp with mask 0xffffffff");
  auto mixed = [](const CpuThread *self, U32 i) {
    return kjitCpuShuffle(self, i ? ShuffleKind::Up : ShuffleKind::Down, 3, 0,
                          1);
  };
  EXPECT_FAILS(perThread(2, mixed), "deadlock", "shuffle with mask 0x3");
  auto outside = [](const CpuThread *self, U32 i) {
    return kjitCpuVote(self, VoteKind::Ballot, 0xFFFF, 1);
  };
  EXPECT_FAILS(perThread(32, outside), "lane-outside-mask", "own lane, 16");

  auto count = [](const CpuThread *self, U32 i) {
    return kjitCpuBarrier(self, BarrierKind::Count, 1);
  };
  EXPECT_THAT(perThread(64, count), Each(64));
}

TEST(GridRunner, ManyCoresStayWithinTheMappingLimit) {
  GridRunner runner(48);
  std::atomic<U32> total = 0;
  auto entry = [](const CpuThread *thread, const U64 *parameters) {
    ++*reinterpret_cast<std::atomic<U32> *>(parameters[0]);
  };
  U64 parameters[] = {reinterpret_cast<U64>(&total)};
  for (int64_t threads : {320, 1024})
    runner.run({entry, true}, {{48}, {threads}}, parameters);
  EXPECT_EQ(total, 48U * (320 + 1024));
}
