#include "Helpers/Fails.h"
#include "Helpers/Sandbox.h"

#include "OutputFiles.h"
#include "kjit/Support/Text.h"

#include <csignal>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace kjit;
using namespace kjit::command;
namespace fs = std::filesystem;

static void writeAll(const std::vector<OutputFile> &files) {
  writeFiles(files);
}

TEST(OutputFiles, CreatesAndReplacesKeepingPermissions) {
  Sandbox box;
  std::string old = box.write("old", "a longer text");
  fs::permissions(old, fs::perms(0640));
  writeAll({{old, "one"}, {box.path("new"), "two"}});
  EXPECT_EQ(box.read("old"), "one");
  EXPECT_EQ(box.read("new"), "two");
  EXPECT_EQ(box.entries(), 2);
  EXPECT_EQ(fs::status(old).permissions(), fs::perms(0640));
  EXPECT_EQ(fs::status(box.path("new")).permissions(),
            fs::status(box.write("ordinary")).permissions());
}

TEST(OutputFiles, WritesThroughLinks) {
  Sandbox box;
  box.write("folder/file", "old");
  fs::create_symlink("folder/file", box.path("link"));
  fs::create_symlink("folder/later", box.path("dangling"));
  writeAll({{box.path("link"), "one"}, {box.path("dangling"), "two"}});
  EXPECT_TRUE(fs::is_symlink(box.path("link")));
  EXPECT_EQ(box.read("folder/file"), "one");
  EXPECT_EQ(box.read("folder/later"), "two");
}

TEST(OutputFiles, OneBadPathLeavesAllAsTheyWere) {
  Sandbox box;
  std::string old = box.write("old", "before");
  fs::create_symlink("cycle", box.path("cycle"));
  fs::create_symlink("old", box.path("alias"));
  const std::pair<std::string, const char *> cases[] = {
      {box.path("missing/file"), "No such file"},
      {box.path("missing/"), "No such file"},
      {"", "No such file"},
      {box.root, "it is a directory"},
      {box.path("old/file"), "Not a directory"},
      {box.path("cycle"), "symbolic links"},
      {box.path("alias"), "two outputs"}};
  for (const auto &[path, cause] : cases) {
    EXPECT_FAILS(writeAll({{old, "after"}, {box.path("new"), ""}, {path, ""}}),
                 "cannot-write", cause);
    EXPECT_FAILS(checkWritable(std::vector{old, path}), "cannot-write", cause);
    EXPECT_EQ(box.read("old"), "before");
    EXPECT_EQ(box.entries(), 3);
  }
}

TEST(OutputFiles, AFailedWriteLeavesAllAsTheyWere) {
  Sandbox box;
  std::string first = box.write("first", "before");
  std::string second = box.write("second", "before");
  rlimit original{};
  getrlimit(RLIMIT_FSIZE, &original);
  rlimit small{1 << 20, original.rlim_max};
  auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  EXPECT_FAILS(
      writeAll({{first, "after"}, {second, std::string(2 << 20, 'x')}}),
      "cannot-write", "second: error");
  setrlimit(RLIMIT_FSIZE, &original);
  std::signal(SIGXFSZ, handler);
  EXPECT_EQ(box.read("first") + box.read("second"), "beforebefore");
  EXPECT_EQ(box.entries(), 2);
}

TEST(OutputFiles, AppendsToAnOpenDescriptor) {
  Sandbox box;
  int fd = open(box.write("log", "one ").c_str(), O_WRONLY | O_APPEND);
  writeAll({{concat("/dev/fd/", fd), "two"}});
  close(fd);
  EXPECT_EQ(box.read("log"), "one two");
}

TEST(OutputFiles, WritesIntoAPipe) {
  Sandbox box;
  std::string pipe = box.path("pipe");
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  int fd = open(pipe.c_str(), O_RDONLY | O_NONBLOCK);
  writeAll({{pipe, "text"}});
  char got[8] = {};
  EXPECT_EQ(read(fd, got, sizeof got), 4);
  close(fd);
  EXPECT_STREQ(got, "text");
  EXPECT_TRUE(fs::is_fifo(pipe));
}
