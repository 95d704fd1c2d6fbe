#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Spelling.h"

#include <gtest/gtest.h>

using namespace kjit;
using namespace std::string_literals;

/// The line as it is shown, and a caret under its '?'.
static std::string snippetOf(const std::string &line) {
  SourceFile file("t.py", line);
  auto at = uint32_t(line.find('?'));
  std::string text = Error({"x"}, SourceRange{&file, at, at}, "m").what();
  return text.substr(text.find('\n') + 1);
}

TEST(Diagnostics, TheCaretStandsUnderItsCharacter) {
  EXPECT_EQ(snippetOf("\ta\t?"), "\ta\t?\n\t \t^\n");
  EXPECT_EQ(snippetOf("日本😀?"), "日本😀?\n      ^\n");
  EXPECT_EQ(snippetOf("e\u0301?"), "e\u0301?\n ^\n");
  EXPECT_EQ(snippetOf("\x1b\u200b?"), "<U+001B><U+200B>?\n                ^\n");
}

TEST(Diagnostics, ALongLineIsCutOrLeftOut) {
  std::string near(100, 'a');
  EXPECT_EQ(snippetOf("é" + near + "?" + near + "z"),
            "..." + near + "?" + near + "...\n" + std::string(103, ' ') +
                "^\n");
  EXPECT_EQ(snippetOf(std::string(1 << 20, 'a') + "?"), "");
}

TEST(Diagnostics, PathsAndMessagesStayText) {
  EXPECT_STREQ(Error({"x"}, Location{"caf\xe9.py"}, "a\0b\x7f"s).what(),
               "caf<E9>.py: error: a<U+0000>b<U+007F> [x]\n");
}

TEST(Spelling, SuggestsOnlyWhatIsNear) {
  std::vector<std::string> names{"RED", "count", "counts", "x"};
  EXPECT_EQ(suggestion("cuont", names), "; did you mean 'count'?");
  EXPECT_EQ(suggestion("RDE", names), "; did you mean 'RED'?");
  EXPECT_EQ(suggestion("red", names), "; did you mean 'RED'?");
  EXPECT_EQ(suggestion("y", names), "");
  EXPECT_EQ(suggestion("total", names), "");
}
