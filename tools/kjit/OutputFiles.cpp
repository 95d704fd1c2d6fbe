#include "OutputFiles.h"

#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"

#include <atomic>
#include <charconv>
#include <deque>
#include <fcntl.h>
#include <filesystem>
#include <optional>
#include <set>
#include <sys/stat.h>
#include <unistd.h>

using namespace kjit;
using namespace kjit::command;
namespace fs = std::filesystem;

namespace {
struct CloseAtExit {
  ~CloseAtExit() { close(fd); }
  int fd;
};

/// One file on its way to disk. Unless `keep` is called, destroying it undoes
/// what it did.
class Output {
public:
  /// Works out where `path` leads, and checks that it may be written.
  explicit Output(std::string path);
  Output(const Output &) = delete;
  ~Output();

  /// The regular file to create or replace; empty for one written in place.
  const fs::path &file() const { return target; }

  void stage(std::string_view contents);
  void writeInPlace(std::string_view contents) const;
  void commit();
  void keep() { state = State::Kept; }

  [[noreturn]] void fail(std::string_view cause) const {
    throw Error("cannot-write"_diag, Location{path},
                concat("cannot write the file: ", cause));
  }

private:
  enum class State : uint8_t { Untouched, Exchanged, Created, Kept };

  void check(bool succeeded) const {
    if (!succeeded)
      fail(std::generic_category().message(errno));
  }
  fs::path followLinks();
  void writeAll(int fd, std::string_view contents) const;
  bool exchange() const {
    return renameat2(AT_FDCWD, temporary.c_str(), AT_FDCWD, target.c_str(),
                     RENAME_EXCHANGE) == 0;
  }

  std::string path;
  fs::path target;
  fs::path temporary;
  std::optional<struct stat> existing;
  /// Set if the path stands for a descriptor of this process.
  std::optional<int> descriptor;
  State state = State::Untouched;
};
} // namespace

/// Where the path's links end, whether or not a file is there. It stops at a
/// descriptor: /dev/stdout may lead to a file that the shell has opened, and
/// replacing that file would lose what else was written to it.
fs::path Output::followLinks() {
  std::error_code error;
  fs::path descriptors = fs::canonical("/proc/self/fd", error);
  fs::path current = path;
  while (true) {
    fs::path folder = fs::canonical(
        current.has_parent_path() ? current.parent_path() : ".", error);
    if (error)
      fail(error.message());
    current = folder / current.filename();
    std::string name = current.filename();
    const char *end = name.data() + name.size();
    if (int fd = 0;
        folder == descriptors && std::from_chars(name.data(), end, fd) ==
                                     std::from_chars_result{end, std::errc()}) {
      descriptor = fd;
      return current;
    }
    fs::path next = fs::read_symlink(current, error);
    if (error)
      return current;
    current = folder / next;
  }
}

Output::Output(std::string givenPath) : path(std::move(givenPath)) {
  // This also refuses a cycle of links, before they are followed.
  if (struct stat status{}; stat(path.c_str(), &status) == 0)
    existing = status;
  else
    check(errno == ENOENT && !path.empty());
  if (existing && S_ISDIR(existing->st_mode))
    fail("it is a directory");

  fs::path resolved = followLinks();
  if (descriptor) {
    check(fcntl(*descriptor, F_GETFL) >= 0);
    return;
  }
  if (existing)
    check(access(path.c_str(), W_OK) == 0);
  if (existing && !S_ISREG(existing->st_mode))
    return;
  check(access(resolved.parent_path().c_str(), W_OK | X_OK) == 0);
  target = resolved;
}

Output::~Output() {
  // If the old contents cannot be put back, they at least stay on the disk.
  if (state == State::Exchanged && !exchange())
    return;
  if (state == State::Created)
    unlink(target.c_str());
  if (!temporary.empty())
    unlink(temporary.c_str());
}

void Output::writeAll(int fd, std::string_view contents) const {
  while (!contents.empty()) {
    ssize_t written = write(fd, contents.data(), contents.size());
    check(written >= 0 || errno == EINTR);
    contents.remove_prefix(std::max<ssize_t>(written, 0));
  }
}

void Output::stage(std::string_view contents) {
  static std::atomic<unsigned> serial;
  // A file that will take another's permissions is private until it has them.
  mode_t mode = existing ? 0600 : 0666;
  int fd = -1;
  while (fd < 0) {
    fs::path name =
        target.parent_path() / concat(".kjit-", getpid(), "-", serial++);
    fd = open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    check(fd >= 0 || errno == EEXIST);
    if (fd >= 0)
      temporary = name;
  }
  CloseAtExit closeFile{fd};
  writeAll(fd, contents);
  if (existing) {
    // Only root may give a file away, and some file systems have no modes.
    if (fchown(fd, existing->st_uid, existing->st_gid) != 0)
      std::ignore = fchown(fd, -1, existing->st_gid);
    fchmod(fd, existing->st_mode & 0777);
  }
  // A full disk may show only now, and the old data is about to go.
  check(fsync(fd) == 0 || errno == EINVAL);
}

void Output::writeInPlace(std::string_view contents) const {
  int fd = descriptor ? fcntl(*descriptor, F_DUPFD_CLOEXEC, 0)
                      : open(path.c_str(), O_WRONLY | O_CLOEXEC);
  check(fd >= 0);
  CloseAtExit closeFile{fd};
  writeAll(fd, contents);
}

void Output::commit() {
  // An exchange can be undone, but not every file system offers one.
  if (existing && exchange()) {
    state = State::Exchanged;
    return;
  }
  check(rename(temporary.c_str(), target.c_str()) == 0);
  temporary.clear();
  state = existing ? State::Kept : State::Created;
}

static std::deque<Output> resolve(std::span<const std::string> paths) {
  std::deque<Output> outputs;
  std::set<fs::path> files;
  for (const std::string &path : paths) {
    const Output &output = outputs.emplace_back(path);
    if (!output.file().empty() && !files.insert(output.file()).second)
      output.fail("two outputs name it; give each its own file");
  }
  return outputs;
}

void command::checkWritable(std::span<const std::string> paths) {
  resolve(paths);
}

void command::writeFiles(std::span<const OutputFile> files) {
  std::vector<std::string> paths;
  for (const OutputFile &file : files)
    paths.push_back(file.path);
  std::deque<Output> outputs = resolve(paths);

  for (size_t i = 0; i < files.size(); ++i)
    if (!outputs[i].file().empty())
      outputs[i].stage(files[i].contents);
  for (size_t i = 0; i < files.size(); ++i)
    if (outputs[i].file().empty())
      outputs[i].writeInPlace(files[i].contents);
  for (Output &output : outputs)
    if (!output.file().empty())
      output.commit();
  for (Output &output : outputs)
    output.keep();
}
