#include "Helpers.h"

using namespace kjit;
using namespace kjit::ast;
using namespace std::string_view_literals;
using testing::StartsWith;

TEST(Decode, LineEndings) {
  EXPECT_EQ(literalIn("x\r\ny\r'''a\r\nb\rc\n'''"), R"('a\nb\nc\n')");
  expectError("a\r\nb\rc d\n", "3:3 invalid-syntax");
}

TEST(Decode, BlankSpace) {
  for (const char *source : {"", "\n\n", "# c", "  \t", "\f\nx\n"})
    EXPECT_EQ(errorsIn(source), "") << source;
  EXPECT_EQ(errorsIn("if a:\n\tb\n \f\tc\n  # comment\n\td"), "");
}

TEST(Decode, ByteOrderMark) {
  EXPECT_EQ(literalIn("\xEF\xBB\xBF'é'"), R"('\xe9')");
  EXPECT_EQ(literalIn("\xEF\xBB\xBF# coding: UTF_8-unix\n1"), "1");
  expectError("\xEF\xBB\xBF"
              "a b",
              "1:3 invalid-syntax");
  expectError("\xEF\xBB\xBF# coding: latin-1\n", "1:11 bad-encoding");
}

TEST(Decode, CodingLine) {
  EXPECT_EQ(literalIn("# -*- coding: latin-1 -*-\n'\xE9'"), R"('\xe9')");
  EXPECT_EQ(literalIn("#!python\n# fileencoding=cp1252\n'\x80'"),
            R"('\u20ac')");
  EXPECT_EQ(literalIn("# coding: euc_jp\n'\xA4\xA2'"), R"('\u3042')");
  EXPECT_EQ(literalIn("# coding: Windows_1251\n'\xC0'"), R"('\u0410')");
  EXPECT_EQ(literalIn("# coding: latin-2\n'\xA1'"), R"('\u0104')");
  EXPECT_EQ(literalIn("# coding: cp932\n'\\n'"), R"('\n')");
  expectError("x\n# coding: latin-1\n'\xE9'", "3:2 undecodable-source");
  expectError("\n\n# coding: latin-1\n'\xE9'", "4:2 undecodable-source");
  expectError("# coding: ascii\n'\xE9'", "2:2 undecodable-source: byte 0xe9");
  expectError("# coding: klingon\n", "1:11 bad-encoding");
  expectError("# coding: utf-16\n", "1:11 bad-encoding");
  expectError("# coding: shift_jis\n", "1:11 bad-encoding");
  expectError("# coding: --\n", "1:11 bad-encoding");
}

TEST(Decode, BadBytes) {
  expectError("a\n# é\xFF", "2:4 undecodable-source: byte 0xff");
  expectError("'\xED\xA0\x80'", "1:2 undecodable-source");
  expectError("x\xE2\x82", "1:2 undecodable-source");
  expectError("a\nb\0"sv, "2:2 null-byte");
}

TEST(Decode, UnreadableFiles) {
  std::string folder = testing::TempDir();
  EXPECT_EQ(errorsOf([&] { parseFile(folder); }),
            "0:0 unreadable-source: cannot read the file: is a directory\n");
  std::string missing = folder + "/kjit-missing.py";
  EXPECT_THAT([&] { parseFile(missing); },
              testing::ThrowsMessage<Error>(StartsWith(
                  missing + ": error: cannot read the file: no such file")));
}
