#include "kjit/Runtime/NRT.h"

#include <gtest/gtest.h>

using namespace kjit::runtime;

namespace {
struct Runtime : testing::Test {
  Runtime() { NRT_module = {&context, 7}; }
  ~Runtime() override { NRT_module = {}; }

  ErrorRecord record{};
  Context context{.countAllocations = 1, .error = &record};
};
} // namespace

TEST_F(Runtime, FreesWithTheLastReference) {
  MemInfo *owner = NRT_MemInfo_alloc_aligned(100, 8);
  EXPECT_EQ(owner->size, 100U);
  EXPECT_EQ(owner->dtor, nullptr);
  NRT_incref(owner);
  NRT_decref(owner);
  EXPECT_EQ(context.frees, 0U);
  NRT_decref(owner);
  NRT_incref(nullptr);
  NRT_decref(nullptr);
  EXPECT_EQ(context.allocations, 1U);
  EXPECT_EQ(context.frees, 1U);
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
  EXPECT_EQ(context.allocations, 0U);
}

TEST_F(Runtime, CountsOnlyWhenAsked) {
  context.countAllocations = 0;
  NRT_Free(NRT_Allocate(8));
  NRT_module = {};
  NRT_Free(NRT_Allocate(8));
  EXPECT_EQ(context.allocations + context.frees, 0U);
}

TEST_F(Runtime, RecordsTheFirstErrorOnly) {
  NRT_report_error(3, 10, 11, 12, 20, 21, 22, 30, 31, 32, 33);
  NRT_report_error(4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
  EXPECT_EQ(record.ready, 1U);
  EXPECT_EQ(record.moduleId, 7U);
  EXPECT_EQ(record.site, 3U);
  for (unsigned i = 0; i < 3; ++i) {
    EXPECT_EQ(record.block[i], 10 + i);
    EXPECT_EQ(record.thread[i], 20 + i);
  }
  for (unsigned i = 0; i < maxErrorValues; ++i)
    EXPECT_EQ(record.values[i], 30 + i);
}
