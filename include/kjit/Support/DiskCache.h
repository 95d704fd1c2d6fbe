#ifndef KJIT_SUPPORT_DISKCACHE_H
#define KJIT_SUPPORT_DISKCACHE_H

#include <functional>
#include <string>
#include <vector>

namespace kjit {

/// Results of slow steps, kept between processes. Threads and processes may
/// share a folder. No fault of the disk is an error: it only costs time.
class DiskCache {
public:
  DiskCache(std::string folder, uint64_t mostBytes)
      : folder(std::move(folder)), mostBytes(mostBytes) {}

  /// As `KJIT_CACHE`, `KJIT_CACHE_DIR` and `KJIT_CACHE_BYTES` say.
  static DiskCache fromEnvironment();
  bool isOn() const { return !folder.empty(); }

  /// What `make` returns, or once returned in this build of kjit. `key` must
  /// hold all else that the result depends on.
  std::string get(const std::vector<std::string_view> &key,
                  const std::function<std::string()> &make) const;

private:
  /// Empty if the cache is off.
  std::string folder;
  uint64_t mostBytes;
};

} // namespace kjit

#endif // KJIT_SUPPORT_DISKCACHE_H
