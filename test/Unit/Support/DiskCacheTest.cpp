#include "Helpers/Fails.h"
#include "Helpers/Sandbox.h"

#include "kjit/Support/DiskCache.h"

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sys/resource.h>
#include <sys/stat.h>

using namespace kjit;
namespace fs = std::filesystem;

namespace {
struct Cache : testing::Test {
  Cache() { fs::remove_all(folder); }
  ~Cache() override { fs::remove_all(folder); }

  /// Whether the value had to be made.
  bool misses(const std::vector<std::string_view> &key, size_t size = 100) {
    std::string value(size, key.front().front());
    bool made = false;
    auto make = [&] {
      made = true;
      return value;
    };
    EXPECT_EQ(cache.get(key, make), value);
    return made;
  }

  std::vector<fs::path> files() const {
    std::vector<fs::path> all;
    for (const auto &entry : fs::recursive_directory_iterator(folder))
      if (!entry.is_directory())
        all.push_back(entry.path());
    return all;
  }

  static constexpr uint64_t limit = 32000;
  fs::path folder =
      testing::TempDir() + "kjit 100% cache " + std::to_string(getpid());
  DiskCache cache{folder, limit};
};
} // namespace

TEST_F(Cache, AValueIsMadeOnceForEachKey) {
  EXPECT_TRUE(misses({"ab", "c"}));
  EXPECT_FALSE(misses({"ab", "c"}));
  EXPECT_TRUE(misses({"a", "bc"}));
}

TEST_F(Cache, ADamagedEntryIsMadeAgain) {
  misses({"b"});
  fs::path other = files().front();
  fs::rename(other, folder / "other");
  misses({"a"});
  fs::path entry = files()[files().front().filename() == "other"];
  const std::function<void()> harms[] = {
      [&] { fs::resize_file(entry, 0); }, [&] { fs::resize_file(entry, 50); },
      [&] { std::ofstream(entry, std::ios::app) << "a"; },
      [&] { fs::rename(folder / "other", entry); },
      [&] {
        fs::remove(entry);
        mkfifo(entry.c_str(), 0600);
      }};
  for (const auto &harm : harms) {
    harm();
    EXPECT_TRUE(misses({"a"}));
    EXPECT_FALSE(misses({"a"}));
  }
}

TEST_F(Cache, ItStaysWithinItsLimitAndSparesOtherFiles) {
  fs::create_directories(folder / "0");
  std::ofstream(folder / "0/notes.txt") << "mine";
  for (int key = 0; key < 600; ++key)
    misses({std::to_string(key)}, 200);
  EXPECT_TRUE(misses({"large"}, limit) && misses({"large"}, limit));
  uint64_t total = 0;
  for (const fs::path &file : files())
    total += fs::file_size(file);
  EXPECT_THAT(total,
              testing::AllOf(testing::Le(limit), testing::Gt(limit / 2)));
  EXPECT_TRUE(fs::exists(folder / "0/notes.txt"));
}

TEST_F(Cache, AFolderThatCannotBeWrittenOnlyCostsTime) {
  std::ofstream(folder) << "a file in the folder's place";
  EXPECT_TRUE(misses({"a"}) && misses({"a"}));
}

TEST_F(Cache, AFullDiskAndAKilledWriterDamageNothing) {
  auto writeHalf = [&](sighandler_t onTooLarge) {
    std::signal(SIGXFSZ, onTooLarge);
    rlimit half{60, 60};
    setrlimit(RLIMIT_FSIZE, &half);
    std::_Exit(misses({"a"}) && files().empty() ? 0 : 1);
  };
  EXPECT_EXIT(writeHalf(SIG_IGN), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(writeHalf([](int) { raise(SIGKILL); }),
              testing::KilledBySignal(SIGKILL), "");
  EXPECT_EQ(files().size(), 1U);
  EXPECT_TRUE(misses({"a"}));
  EXPECT_FALSE(misses({"a"}));
}

TEST_F(Cache, AnEmptyOrRelativeFolderCountsAsUnset) {
  ScopedVariable on("KJIT_CACHE", "");
  ScopedVariable place("KJIT_CACHE_DIR", "");
  ScopedVariable home("HOME", folder.c_str());
  const std::pair<std::string, const char *> cases[] = {
      {"", ".cache/kjit"},
      {"relative", ".cache/kjit"},
      {folder / "named", "named/kjit"}};
  for (const auto &[value, expected] : cases) {
    ScopedVariable caches("XDG_CACHE_HOME", value.c_str());
    cache = DiskCache::fromEnvironment();
    misses({"a"});
    ASSERT_TRUE(fs::exists(folder / expected)) << value;
    fs::remove_all(folder);
  }
}

TEST_F(Cache, TheEnvironmentPlacesIt) {
  ScopedVariable on("KJIT_CACHE", "");
  ScopedVariable place("KJIT_CACHE_DIR", folder.c_str());
  cache = DiskCache::fromEnvironment();
  misses({"a"});
  EXPECT_EQ(files().size(), 1U);
  ScopedVariable off("KJIT_CACHE", "0");
  EXPECT_FALSE(DiskCache::fromEnvironment().isOn());
  ScopedVariable size("KJIT_CACHE_BYTES", "1G");
  EXPECT_FAILS(DiskCache::fromEnvironment(), "cache-size", "'1G'");
}
