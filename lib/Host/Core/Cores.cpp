#include "kjit/Host/Core/Cores.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Threading.h"

#include <atomic>
#include <climits>

using namespace kjit;
using llvm::StringRef;

/// Empty if it cannot be read.
static std::string contentsOf(const llvm::Twine &path) {
  auto file = llvm::MemoryBuffer::getFileAsStream(path);
  return file ? (*file)->getBuffer().trim().str() : "";
}

/// No limit is written "max" or "-1".
static unsigned coresFor(StringRef quotaText, StringRef periodText) {
  uint64_t quota = 0;
  uint64_t period = 0;
  if (quotaText.getAsInteger(10, quota) ||
      periodText.getAsInteger(10, period) || !quota || !period)
    return UINT_MAX;
  return std::min<uint64_t>(llvm::divideCeil(quota, period), UINT_MAX);
}

static unsigned quotaOfVersion1(const std::string &folder) {
  return coresFor(contentsOf(folder + "/cpu.cfs_quota_us"),
                  contentsOf(folder + "/cpu.cfs_period_us"));
}

static unsigned quotaOfVersion2(const std::string &folder) {
  std::string limit = contentsOf(folder + "/cpu.max");
  auto [quota, period] = StringRef(limit).split(' ');
  return coresFor(quota, period);
}

std::optional<unsigned> kjit::readCpuQuota(const std::string &root) {
  unsigned least = UINT_MAX;
  std::string groups = contentsOf(root + "/proc/self/cgroup");
  for (StringRef line : llvm::split(groups, '\n')) {
    auto [controllers, group] = line.split(':').second.split(':');
    bool isVersion2 = controllers.empty();
    if (!isVersion2 &&
        !llvm::is_contained(llvm::split(controllers, ','), "cpu"))
      continue;
    // A container may have its own group mounted at the top.
    for (; !group.empty(); group = llvm::sys::path::parent_path(group)) {
      std::string mount = root + "/sys/fs/cgroup";
      least = std::min(
          least, isVersion2 ? quotaOfVersion2(mount + group.str())
                            : quotaOfVersion1(mount + "/cpu" + group.str()));
    }
  }
  return least == UINT_MAX ? std::nullopt : std::optional(least);
}

unsigned kjit::countCores() {
  // A static's guard could be held at a fork.
  static std::atomic<unsigned> quota = 0;
  if (!quota)
    quota = readCpuQuota("").value_or(UINT_MAX);
  // LLVM counts only those in the affinity mask.
  return std::min(llvm::hardware_concurrency().compute_thread_count(),
                  quota.load());
}
