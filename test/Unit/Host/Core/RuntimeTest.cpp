#include "kjit/Runtime/NRT.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <set>
#include <thread>

using namespace kjit::runtime;

namespace {
struct Runtime : testing::Test {
  Runtime() { NRT_module = {&context, 7}; }
  ~Runtime() override { NRT_module = {}; }

  bool isEmpty() const {
    return std::ranges::count(bitmap, 0) == std::ssize(bitmap);
  }

  /// Blocks of `bytes`, until there is no room.
  static std::vector<void *> exhaust(Size bytes) {
    std::vector<void *> blocks;
    while (void *block = NRT_Allocate(bytes))
      blocks.push_back(block);
    return blocks;
  }

  static constexpr Size heapBytes = 4 << 20;
  static constexpr Size numUnits = heapBytes / heapUnitBytes;
  std::vector<char> memory = std::vector<char>(heapBytes);
  std::vector<U64> bitmap = std::vector<U64>(numUnits / unitsPerWord);
  ErrorBoard board{};
  Context context{.errors = &board,
                  .heap = {memory.data(), bitmap.data(), numUnits},
                  .countsAllocations = 1};
  const HeapCounters &counters = context.counters;
};
} // namespace

TEST_F(Runtime, FreesWithTheLastReference) {
  MemInfo *owner = NRT_MemInfo_alloc_aligned(100, 8);
  EXPECT_EQ(owner->size, 100U);
  EXPECT_EQ(owner->dtor, nullptr);
  NRT_incref(owner);
  NRT_decref(owner);
  EXPECT_EQ(counters.frees, 0U);
  NRT_decref(owner);
  NRT_incref(nullptr);
  NRT_decref(nullptr);
  EXPECT_EQ(counters.allocations, 1U);
  EXPECT_EQ(counters.frees, 1U);
}

TEST_F(Runtime, AlignsTheDataPastTheOwner) {
  for (unsigned align : {1, 16, 32, 256, 4096})
    for (Size bytes : {0, 1, 1000}) {
      MemInfo *owner = NRT_MemInfo_alloc_aligned(bytes, align);
      auto data = reinterpret_cast<Size>(NRT_MemInfo_data_fast(owner));
      EXPECT_EQ(data % align, 0U);
      EXPECT_GE(data, reinterpret_cast<Size>(owner + 1));
      NRT_decref(owner);
    }
}

TEST_F(Runtime, FailsUncountedForHugeSizes) {
  for (Size bytes : {Size(-1), Size(-40), Size(1) << 63, Size(1) << 55})
    EXPECT_EQ(NRT_MemInfo_alloc_aligned(bytes, 32), nullptr);
  EXPECT_EQ(counters.allocations, 0U);
}

TEST_F(Runtime, CountsOnlyWhenAsked) {
  context.countsAllocations = 0;
  NRT_Free(NRT_Allocate(8));
  NRT_module = {};
  NRT_Free(NRT_Allocate(8));
  EXPECT_EQ(counters.allocations + counters.frees, 0U);
}

TEST_F(Runtime, GivesEveryByteToEachSizeInTurn) {
  for (Size units : {1, 33, 64, 65, 1000, 7, 20000, 65536}) {
    auto blocks = exhaust(units * heapUnitBytes - sizeof(BlockHeader));
    EXPECT_EQ(blocks.size(), numUnits / units);
    EXPECT_EQ(counters.liveBytes, blocks.size() * units * heapUnitBytes);
    std::ranges::for_each(blocks, NRT_Free);
    EXPECT_TRUE(isEmpty());
  }
  EXPECT_EQ(counters.peakBytes, heapBytes);
}

TEST_F(Runtime, FindsTheOnlyHole) {
  std::vector<void *> blocks = exhaust(1);
  std::ranges::sort(blocks);
  // Within a word, across words, across stretches of the search, at the ends.
  for (auto [first, units] : {std::pair<Size, Size>{70, 5},
                              {60, 10},
                              {16380, 200},
                              {0, 1},
                              {numUnits - 3, 3}}) {
    std::for_each_n(&blocks[first], units, NRT_Free);
    Size bytes = units * heapUnitBytes - sizeof(BlockHeader);
    EXPECT_EQ(NRT_Allocate(bytes + 1), nullptr);
    EXPECT_EQ(NRT_Allocate(bytes), blocks[first]);
  }
}

TEST_F(Runtime, SmallBlocksLeaveRoomForALargeOne) {
  for (Size taken = 0; taken < heapBytes / 10; taken += 256)
    ASSERT_NE(NRT_Allocate(200), nullptr);
  EXPECT_NE(NRT_Allocate(heapBytes / 2), nullptr);
}

TEST_F(Runtime, ThreadsNeverShareABlock) {
  auto churn = [](unsigned seed) {
    std::minstd_rand random(seed);
    std::string_view held[64];
    for (int round = 0; round < 20000; ++round) {
      std::string_view &slot = held[random() % std::size(held)];
      ASSERT_EQ(slot.find_first_not_of(char(seed)), slot.npos);
      NRT_Free(const_cast<char *>(slot.data()));
      Size bytes = random() % (Size(16) << random() % 11);
      void *block = NRT_Allocate(bytes);
      ASSERT_NE(block, nullptr);
      slot = {static_cast<char *>(std::memset(block, int(seed), bytes)), bytes};
    }
    for (std::string_view slot : held)
      NRT_Free(const_cast<char *>(slot.data()));
  };
  {
    std::vector<std::jthread> threads;
    for (unsigned seed = 1; seed <= 8; ++seed)
      threads.emplace_back(churn, seed);
  }
  EXPECT_TRUE(isEmpty());
  EXPECT_EQ(counters.liveBytes, 0U);
}

TEST_F(Runtime, RunsAForeignDestructorOnce) {
  static Size destroyedBytes;
  destroyedBytes = 0;
  auto destroy = [](void *, Size bytes, void *) { destroyedBytes += bytes; };
  int calls = 0;
  MemInfo *wrapper = NRT_MemInfo_new(
      nullptr, 0, [](void *, Size, void *info) { ++*static_cast<int *>(info); },
      &calls);
  MemInfo *separate = NRT_MemInfo_new_varsize_dtor(100, destroy);
  NRT_incref(wrapper);
  NRT_decref(wrapper);
  EXPECT_EQ(calls, 0);
  NRT_decref(wrapper);
  NRT_decref(separate);
  EXPECT_EQ(calls, 1);
  EXPECT_EQ(destroyedBytes, 100U);
  EXPECT_EQ(counters.ownersDestroyed, 2U);
  EXPECT_TRUE(isEmpty());
}

TEST_F(Runtime, RecordsTheFirstErrorOfATicket) {
  NRT_report_error(NRT_claim_error(9), 3, 10, 11, 12, 20, 21, 22, 30, 31, 32,
                   33);
  NRT_report_error(NRT_claim_error(9), 4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
  const ErrorRecord &record = board.records[firstSlotOf(9)];
  EXPECT_EQ(board.hasNews, 1U);
  EXPECT_EQ(std::ranges::count(board.ready, 1), 1);
  EXPECT_EQ(record.ticket, 9U);
  EXPECT_EQ(record.moduleId, 7U);
  EXPECT_EQ(record.site, 3U);
  for (unsigned i = 0; i < 3; ++i) {
    EXPECT_EQ(record.block[i], 10 + i);
    EXPECT_EQ(record.thread[i], 20 + i);
  }
  for (unsigned i = 0; i < maxErrorValues; ++i)
    EXPECT_EQ(record.values[i], 30 + i);
}

TEST_F(Runtime, EachTicketFindsASlotWhileOneIsFree) {
  for (int round = 0; round < 2; ++round)
    for (Ticket ticket = 1; ticket <= errorSlots + 5; ++ticket)
      NRT_report_error(NRT_claim_error(ticket), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
                       0);
  std::set<Ticket> recorded;
  for (const ErrorRecord &record : board.records)
    recorded.insert(record.ticket);
  EXPECT_EQ(recorded.size(), errorSlots);
  EXPECT_EQ(*recorded.rbegin(), errorSlots);
}
