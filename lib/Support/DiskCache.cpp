// An entry is the file SHARD/KEY: a digest of the key and the value, and then
// the value. It is written under another name and renamed, so nobody reads half
// of one. Each shard has its share of the limit, so a write lists only that.

#include "kjit/Support/DiskCache.h"

#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Settings.h"
#include "kjit/Support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

#include <array>
#include <cstring>
#include <fcntl.h>
#include <link.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace kjit;
namespace fs = llvm::sys::fs;

static constexpr unsigned shards = 32;
static constexpr size_t digestBytes = 32;

/// The linker's hash of the library or program that holds this code, if any.
static std::string readBuildId() {
  std::string id;
  auto visit = [](dl_phdr_info *object, size_t, void *result) {
    llvm::ArrayRef segments(object->dlpi_phdr, object->dlpi_phnum);
    auto here = reinterpret_cast<uintptr_t>(&readBuildId) - object->dlpi_addr;
    if (llvm::none_of(segments, [&](const auto &segment) {
          return segment.p_type == PT_LOAD &&
                 here - segment.p_vaddr < segment.p_memsz;
        }))
      return 0;
    for (const auto &segment : segments) {
      const auto *at =
          reinterpret_cast<const char *>(object->dlpi_addr + segment.p_vaddr);
      const char *end = segment.p_type == PT_NOTE ? at + segment.p_memsz : at;
      while (at < end) {
        const auto *note = reinterpret_cast<const ElfW(Nhdr) *>(at);
        const char *name = at + sizeof *note;
        const char *content = name + llvm::alignTo(note->n_namesz, 4);
        if (note->n_type == NT_GNU_BUILD_ID && std::strcmp(name, "GNU") == 0)
          static_cast<std::string *>(result)->assign(content, note->n_descsz);
        at = content + llvm::alignTo(note->n_descsz, 4);
      }
    }
    return 1;
  };
  dl_iterate_phdr(visit, &id);
  return id;
}

static const std::string &buildId() {
  static const std::string id = readBuildId();
  return id;
}

static std::string digestOf(const std::vector<std::string_view> &parts) {
  llvm::BLAKE3 hash;
  hash.update(buildId());
  for (std::string_view part : parts) {
    hash.update(concat(part.size(), ":"));
    hash.update(part);
  }
  return llvm::toStringRef(hash.final<digestBytes>()).str();
}

/// Empty if there is no home. An empty or relative value counts as unset, as
/// the XDG specification says, which LLVM's `cache_directory` does not follow.
static std::string defaultFolder() {
  auto absolute = [](llvm::StringRef path) {
    return llvm::sys::path::is_absolute(path) ? path.str() : "";
  };
  if (std::string caches = absolute(settings::xdgCacheHome.text());
      !caches.empty())
    return caches + "/kjit";
  std::string home = absolute(settings::home.text());
  passwd entry{}, *user = nullptr;
  std::array<char, 16384> strings;
  if (home.empty() &&
      !getpwuid_r(getuid(), &entry, strings.data(), strings.size(), &user) &&
      user)
    home = absolute(user->pw_dir);
  return home.empty() ? home : home + "/.cache/kjit";
}

DiskCache DiskCache::fromEnvironment() {
  uint64_t bytes = *settings::cacheBytes.read();
  if (!settings::cache.isOn() || buildId().empty())
    return {"", 0};
  std::string named = settings::cacheDir.text();
  return {named.empty() ? defaultFolder() : named, bytes};
}

static std::optional<std::string> readEntry(const std::string &path,
                                            std::string_view key) {
  if (!fs::is_regular_file(path))
    return std::nullopt;
  // Not mapped: a file that someone cuts short would then end the process.
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/true,
                                          /*IsVolatile=*/true);
  if (!file)
    return std::nullopt;
  llvm::StringRef value = (*file)->getBuffer().substr(digestBytes);
  if (!(*file)->getBuffer().starts_with(digestOf({key, value})))
    return std::nullopt;
  // The entries that were used last are the last to go.
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  return value.str();
}

/// An entry, or what a killed writer left. The folder may hold users' files
/// too.
static bool isOurs(llvm::StringRef path) {
  auto [key, suffix] = llvm::sys::path::filename(path).split('.');
  return key.size() == 2 * digestBytes && llvm::all_of(key, llvm::isHexDigit) &&
         (suffix.empty() || suffix.starts_with("new-"));
}

static void shrink(const std::string &shard, uint64_t mostBytes) {
  std::vector<std::tuple<llvm::sys::TimePoint<>, uint64_t, std::string>> files;
  std::error_code failure;
  for (fs::directory_iterator file(shard, failure), end;
       !failure && file != end; file.increment(failure))
    if (auto status = file->status(); status && isOurs(file->path()))
      files.emplace_back(status->getLastModificationTime(), status->getSize(),
                         file->path());
  std::ranges::sort(files, std::greater());
  uint64_t total = 0;
  for (const auto &[time, size, path] : files)
    if ((total += size) > mostBytes)
      std::ignore = fs::remove(path);
}

static void writeEntry(const std::string &path, std::string_view key,
                       std::string_view value) {
  // Entries hold code that will run, so only their owner may write them.
  std::ignore = fs::create_directories(llvm::sys::path::parent_path(path),
                                       /*IgnoreExisting=*/true, fs::owner_all);
  llvm::SmallString<16> suffix;
  fs::createUniquePath(".new-%%%%%%%%%%%%", suffix, /*MakeAbsolute=*/false);
  std::string temporary = path + suffix.c_str();
  int descriptor = -1;
  if (fs::openFileForWrite(temporary, descriptor, fs::CD_CreateNew, fs::OF_None,
                           fs::owner_read | fs::owner_write))
    return;
  llvm::raw_fd_ostream out(descriptor, /*shouldClose=*/true);
  out << digestOf({key, value}) << value;
  out.close();
  if (out.has_error() || fs::rename(temporary, path))
    std::ignore = fs::remove(temporary);
  out.clear_error();
}

std::string DiskCache::get(const std::vector<std::string_view> &key,
                           const std::function<std::string()> &make) const {
  if (!isOn())
    return make();
  std::string digest = digestOf(key);
  std::string shard = concat(folder, "/", uint8_t(digest[0]) % shards);
  std::string path =
      concat(shard, "/", llvm::toHex(digest, /*LowerCase=*/true));
  if (std::optional<std::string> kept = readEntry(path, digest))
    return *kept;

  std::string value = make();
  if (uint64_t size = digestBytes + value.size(); size <= mostBytes / shards) {
    writeEntry(path, digest, value);
    shrink(shard, mostBytes / shards);
  }
  return value;
}
