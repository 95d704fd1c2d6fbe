// Runs the fuzz targets on their seeds and on what they once found.

#include "Targets.h"

#include <filesystem>
#include <fstream>
#include <gtest/gtest.h>

namespace fs = std::filesystem;

TEST(Fuzz, InputsAreAcceptedUnlessNamedBad) {
  for (const kjit::fuzz::Target &target : kjit::fuzz::targets()) {
    fs::path folder = fs::path(KJIT_FUZZ_INPUTS) / target.name;
    EXPECT_FALSE(fs::is_empty(folder)) << folder;
    for (const fs::path &path : fs::directory_iterator(folder)) {
      SCOPED_TRACE(path);
      std::ifstream file(path, std::ios::binary);
      std::string bytes(std::istreambuf_iterator<char>(file), {});
      EXPECT_EQ(target.run(bytes),
                !path.filename().string().starts_with("bad-"));
    }
  }
}
