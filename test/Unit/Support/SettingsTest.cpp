#include "kjit/Support/Settings.h"

#include "Helpers/Fails.h"
#include "Helpers/Sandbox.h"

using namespace kjit;

TEST(Settings, AnEmptyVariableIsUnset) {
  ScopedVariable cache("KJIT_CACHE", "");
  ScopedVariable limit("KJIT_CACHE_BYTES", "");
  ScopedVariable heap("KJIT_HEAP_BYTES", "");
  EXPECT_TRUE(settings::cache.isOn());
  EXPECT_EQ(settings::cacheBytes.read(), 512U << 20);
  EXPECT_EQ(settings::heapBytes.read(), std::nullopt);
}

TEST(Settings, ABadValueIsNamed) {
  ScopedVariable cache("KJIT_CACHE", "off");
  EXPECT_FAILS(settings::cache.isOn(), "bad-setting",
               "KJIT_CACHE is 'off'; set it to 0 or 1");
  ScopedVariable heap("KJIT_HEAP_BYTES", "-1");
  EXPECT_FAILS(settings::heapBytes.read(), "heap-size", "'-1'");
}

TEST(Settings, NumbasIgnoreABadValue) {
  ScopedVariable bad("NUMBA_OPT", "max");
  EXPECT_EQ(settings::numbaOpt.read(), 3U);
  ScopedVariable good("NUMBA_OPT", "0");
  EXPECT_EQ(settings::numbaOpt.read(), 0U);
}

TEST(Settings, OnlyThoseOfTheTableHaveNames) {
  EXPECT_EQ(&settings::named("KJIT_POOL"), &settings::pool);
  EXPECT_THROW(settings::named("KJIT_OTHER"), InternalError);
}
