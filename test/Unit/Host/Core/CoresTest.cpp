#include "Helpers/Sandbox.h"

#include "kjit/Host/Core/Cores.h"

#include <gtest/gtest.h>

using namespace kjit;

TEST(CpuQuota, IsTheLeastOfAGroupAndThoseAboveIt) {
  Sandbox system;
  EXPECT_EQ(readCpuQuota(system.root), std::nullopt);
  system.write("proc/self/cgroup", "0::/pod/a:b\n");
  system.write("sys/fs/cgroup/pod/a:b/cpu.max", "max 100000\n");
  EXPECT_EQ(readCpuQuota(system.root), std::nullopt);
  system.write("sys/fs/cgroup/pod/a:b/cpu.max", "650000 100000\n");
  EXPECT_EQ(readCpuQuota(system.root), 7U);
  system.write("sys/fs/cgroup/pod/cpu.max", "150000 50000\n");
  EXPECT_EQ(readCpuQuota(system.root), 3U);
  system.write("sys/fs/cgroup/cpu.max", "1000 100000\n");
  EXPECT_EQ(readCpuQuota(system.root), 1U);
}

TEST(CpuQuota, OfVersion1IsFoundInAContainerThatSeesOnlyItsOwnGroup) {
  Sandbox system;
  system.write("proc/self/cgroup",
               "3:cpuset:/other\n2:cpu,cpuacct:/docker/1f\n0::/\n");
  system.write("sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "100000\n");
  system.write("sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "100000\n");
  system.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  for (const char *noLimit : {"-1\n", "", "0\n"}) {
    system.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", noLimit);
    EXPECT_EQ(readCpuQuota(system.root), std::nullopt);
  }
  system.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "400000\n");
  EXPECT_EQ(readCpuQuota(system.root), 4U);
}
