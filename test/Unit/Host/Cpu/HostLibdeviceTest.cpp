#include "Cpu/HostLibdevice.h"

#include "kjit/Types/Libdevice.h"

#include <gtest/gtest.h>

using namespace kjit;

/// To make the host's table also checks the types of its functions.
TEST(HostLibdevice, HasEveryFunctionOfTheTable) {
  EXPECT_EQ(hostLibdevice().size(), libdeviceFunctions().size());
  for (const auto &[name, signature] : libdeviceFunctions())
    EXPECT_TRUE(hostLibdevice().contains(name)) << name;
}
