#include "Helpers.h"

#include "llvm/ADT/StringExtras.h"

using namespace kjit;
using namespace kjit::ast;

TEST(SyntaxError, Rendering) {
  try {
    parseModule("t.py", "x = f(a,\n  'é']\n");
    FAIL();
  } catch (const Error &error) {
    EXPECT_STREQ(error.what(),
                 "t.py:2:6: error: expected ')' to close the '(', but found "
                 "']' [unmatched-bracket]\n  'é']\n     ^\n"
                 "t.py:1:6: note: it opens here\nx = f(a,\n     ^\n");
  }
}

TEST(SyntaxError, Brackets) {
  expectError("x = f(a, b\ny = [1]\nif y:\n  z\n",
              "1:6 unclosed-bracket: this '('");
  expectError("x = 1)\n", "1:6 unmatched-bracket");
  expectError("x = [1 2]\n", "1:8 invalid-syntax: expected ',' or ']'");
}

TEST(SyntaxError, Indentation) {
  expectError("x\n  y\n", "2:3 bad-indentation: this line is indented");
  expectError("if x:\ny\n", "2:1 bad-indentation: expected an indented block "
                            "after the 'if' on line 1");
  expectError("def f():\n", "1:8 bad-indentation: expected");
  expectError("if x:\n    y\n  z\n", "3:3 bad-indentation");
  expectError("@f\n  def g(): pass\n", "2:3 bad-indentation");
  expectError("if x:\n\ty\n        z\n", "3:9 mixed-tabs");
  expectError("if x:\n  if y:\n\tz\n", "3:2 mixed-tabs");
  expectError("x = 1 \\ \n", "1:7 bad-continuation: a backslash");
  expectError("x = 1 \\\n", "1:7 bad-continuation: the file ends");
}

TEST(SyntaxError, Characters) {
  expectError("x = $y\n", "1:5 invalid-character: the character '$' (U+0024)");
  expectError("é = a−b\n", "1:6 invalid-character: the character '−' (U+2212)");
  expectError("x\x01\n", "1:2 invalid-character: the character U+0001");
  expectError("٣x\n", "1:1 invalid-character");
  expectError("Ｎone\n", "1:1 invalid-syntax: this name is another spelling");
}

TEST(SyntaxError, Numbers) {
  for (const char *number : {"1_", "1__0", "0x", "0o8", "0b12", "1e", "1e+",
                             "1.x", "1_.0", "10L", "012"})
    expectError(concat("x = ", number), "1:5 invalid-number");
}

TEST(SyntaxError, Strings) {
  expectError("x = 'a\ny = 'b'\n", "1:5 unterminated-string");
  expectError("x = f'''a\nb\n", "1:5 unterminated-string");
  expectError("'a\\", "1:1 unterminated-string");
  expectError("b'aé'", "1:4 invalid-string");
  expectError("b'a' 'b'", "1:6 invalid-string: cannot join bytes");
  expectError("f'a' t'b'", "1:6 invalid-string: cannot join a t-string");
  expectError(R"('C:\Users')", "1:4 invalid-escape: '\\U' needs 8");
  expectError(R"(b'\x1')", "1:3 invalid-escape");
  expectError(R"('\U00110000')", "1:2 invalid-escape");
  expectError(R"('\N')", "1:2 invalid-escape");
  expectError(R"('\N{}')", "1:2 invalid-escape");
  expectError(R"('\N{NO SUCH THING}')", "1:2 invalid-escape: no Unicode");
}

TEST(SyntaxError, FormatFields) {
  expectError("f'a}'", "1:4 bad-format-field");
  expectError("f'{a!x}'", "1:6 bad-format-field");
  expectError("f'{a! r}'", "1:6 bad-format-field");
  expectError("f'{a:{b:{c:{d}}}}'", "1:12 bad-format-field");
  expectError("f'{a'", "1:3 unclosed-bracket");
  expectError("f'{a:>3'", "1:3 unclosed-bracket");
  expectError("f'{}'", "1:4 invalid-syntax: expected an expression");
  expectError("f'{lambda x: 1}'", "1:12 invalid-syntax");
}

TEST(SyntaxError, Statements) {
  expectError(
      "if x  # why\n  y\n",
      "1:5 invalid-syntax: expected ':' to end the header of this 'if'");
  expectError("match x\n  case 1: pass\n", "1:8 invalid-syntax: expected ':'");
  EXPECT_THAT(errorsIn("while x = 1:\n  y\n"),
              testing::EndsWith("but found '='; did you mean '=='?\n"));
  expectError("x = a if b\n", "1:11 invalid-syntax: expected 'else'");
  expectError("x = 1 + not y\n", "1:9 invalid-syntax");
  expectError("print 'a'\n", "1:1 invalid-syntax: 'print' is a function");
  expectError("x\nelse:\n  y\n", "2:1 invalid-syntax: this 'else'");
  expectError("try:\n  x\n", "3:1 invalid-syntax: expected 'except'");
  expectError("try: x\nexcept A, B as e: y\n", "2:8 invalid-syntax");
  expectError("try: x\nexcept A: y\nexcept* B: z\n", "3:1 invalid-syntax");
  expectError("with (a as b, c d): e\n", "1:17 invalid-syntax");
  expectError("import a from b\n", "1:1 invalid-syntax: the module comes");
  expectError("class A[]: pass\n", "1:9 invalid-syntax");
  expectError("'doc'\nfrom __future__ import braces\n",
              "2:24 unknown-future-feature");
}

TEST(SyntaxError, Targets) {
  expectError("a, f() = x\n", "1:4 invalid-target: cannot assign to a call");
  expectError("for 1 in x: pass\n", "1:5 invalid-target");
  expectError("with a as b + c: pass\n", "1:11 invalid-target");
  expectError("del a, *b\n", "1:8 invalid-target: cannot delete");
  expectError("a, b += 1\n", "1:1 invalid-target");
  expectError("[a]: int\n", "1:1 invalid-target");
  expectError("(a).b: int\n", "1:1 invalid-target");
  expectError("(a.b := 1)\n", "1:2 invalid-target");
}

TEST(SyntaxError, ArgumentsAndParameters) {
  expectError("f(a=1, b)\n", "1:8 argument-order");
  expectError("f(**a, *b)\n", "1:8 argument-order");
  expectError("f(a, b for b in c)\n", "1:6 invalid-syntax: this generator");
  expectError("[*a for a in b]\n", "1:2 invalid-syntax");
  expectError("def f(a=1, b): pass\n", "1:12 invalid-parameters");
  expectError("def f(/, a): pass\n", "1:7 invalid-parameters");
  expectError("def f(*a, *b): pass\n", "1:11 invalid-parameters");
  expectError("def f(*a=1): pass\n", "1:9 invalid-parameters");
  expectError("lambda *: 0\n", "1:8 invalid-parameters");
  expectError("lambda **a, b: 0\n", "1:13 invalid-parameters");
}

TEST(SyntaxError, Patterns) {
  auto inCase = [](const char *pattern) {
    return concat("match x:\n case ", pattern, ": pass\n");
  };
  expectError(inCase("1 + 2"), "2:7 invalid-pattern");
  expectError(inCase("a as _"), "2:12 invalid-pattern");
  expectError(inCase("{a: 1}"), "2:8 invalid-pattern");
  expectError(inCase("{**a, 1: b}"), "2:13 invalid-pattern");
  expectError(inCase("C(a=1, b)"), "2:14 invalid-pattern");
  expectError(inCase("*a"), "2:9 invalid-syntax");
}

TEST(Recovery, ReportsIndependentErrorsInOrder) {
  std::string errors = errorsIn("def f(a b):\n"
                                "  x = 1 +\n"
                                "  if x\n"
                                "    y = 0x\n"
                                "match x:\n"
                                "  case +: pass\n"
                                "  case 1: f() = 2\n");
  EXPECT_THAT(errors,
              testing::MatchesRegex("1:9 [^\n]*\n2:10 [^\n]*\n3:7 [^\n]*\n4:9 "
                                    "[^\n]*\n6:8 [^\n]*\n7:11 [^\n]*\n"));
}

TEST(Recovery, OneFaultIsOneError) {
  expectError("iff x:\n  a\nelif y:\n  b\nelse:\n  c\n", "1:5");
  expectError("try:\n  a\nexcep A:\n  b\nfinally:\n  c\n", "3:1");
  expectError("match +:\n  case 1:\n    a\n  case 2:\n    b\n", "1:8");
  expectError("with a.\n    b():\n  \n    c\n", "1:8");
  expectError("f a,\nb=1, c)\n", "1:3");
  expectError("\"\"One line\nand another\n\"\"\"\n", "1:3");
  expectError("x = $ + $\n", "1:5");
}

TEST(Recovery, GoesOnAtTheNextDefinition) {
  std::string errors = errorsIn("def f():\n"
                                "  x = 1 +\n"
                                "  y = (1\n"
                                "@jit\n"
                                "def g():\n"
                                "  x = [1)\n"
                                "def h():\n"
                                "  x\n"
                                "    y\n"
                                "class C:\n"
                                "  'a\n"
                                "def i():\n"
                                "def j(a b): pass\n");
  std::string places;
  for (llvm::StringRef line : llvm::split(errors, '\n'))
    places += concat(line.split(' ').first.str(), " ");
  EXPECT_EQ(places, "2:10 3:7 6:9 9:5 11:3 13:1 13:9  ");
  // This one is text.
  expectError("x = 1)\ns = '''\ndef f(): it's\n'''\n", "1:6");
}

TEST(SyntaxError, MisspeltKeywords) {
  for (auto [source, meant] : {std::pair{"retrun x\n", "return"},
                               {"x\nwhlie x:\n  y\n", "while"},
                               {"if x:\n  y\nesle:\n  z\n", "else"},
                               {"improt math\n", "import"}})
    EXPECT_THAT(errorsIn(source),
                testing::EndsWith(concat("; did you mean '", meant, "'?\n")));
  EXPECT_THAT(errorsIn("x = retrun y\n"), testing::EndsWith("found 'y'\n"));
}
