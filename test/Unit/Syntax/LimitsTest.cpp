#include "Helpers.h"

#include "kjit/Syntax/Limits.h"

#include "llvm/Support/thread.h"

using namespace kjit;
using namespace kjit::ast;

static std::string repeated(std::string_view text, size_t count) {
  std::string result;
  while (count--)
    result += text;
  return result;
}

static std::string nest(std::string_view open, std::string_view close,
                        size_t count) {
  return repeated(open, count) + "x" + repeated(close, count);
}

static std::string blocks(size_t count, const std::string &innermost) {
  std::string text;
  for (size_t level = 0; level < count; ++level)
    text += std::string(level, ' ') + "if x:\n";
  return text + std::string(count, ' ') + innermost;
}

/// Parses and dumps with no more stack than the limits promise.
static std::string errorsOnSmallStack(const std::string &source) {
  std::optional<unsigned> stack = limits::stackBytes;
#if !defined(__OPTIMIZE__) || LLVM_ADDRESS_SANITIZER_BUILD
  *stack *= 16;
#endif
  std::string errors;
  llvm::thread(stack, [&] {
    errors = errorsOf(
        [&] { dump(*parseModule("t.py", source), {.indent = false}); });
  }).join();
  return errors;
}

/// `source(most)` is accepted, and what is any deeper is refused.
static void expectLimit(size_t most,
                        llvm::function_ref<std::string(size_t)> source) {
  SCOPED_TRACE(source(2));
  EXPECT_EQ(errorsOnSmallStack(source(most)), "");
  for (size_t count : {most + 1, most * 20})
    EXPECT_THAT(errorsOnSmallStack(source(count)),
                testing::MatchesRegex("[0-9:]* too-deeply-nested: [^\n]*\n"));
}

TEST(Limits, Brackets) {
  expectLimit(limits::openBrackets, [](size_t n) { return nest("(", ")", n); });
  expectLimit(limits::openBrackets,
              [](size_t n) { return nest("{a: ", "}", n); });
  expectLimit(limits::openBrackets,
              [](size_t n) { return nest("f(k=", ")", n); });
  expectLimit(limits::openBrackets, [](size_t n) {
    return "with " + nest("(a, *", ")", n) + ": pass";
  });
  expectLimit(limits::openBrackets, [](size_t n) {
    return "match x:\n case " + nest("C(", ")", n) + ": pass";
  });
  expectLimit(limits::openFormattedStrings,
              [](size_t n) { return nest("f'{", "}'", n); });
  expectError(nest("[", "]", 201), "1:201 too-deeply-nested");
}

TEST(Limits, Blocks) {
  expectLimit(limits::indentedBlocks, [](size_t n) { return blocks(n, "x"); });
}

TEST(Limits, Nesting) {
  for (const char *prefix : {"-", "not ", "lambda: ", "a if b else "})
    expectLimit(limits::nesting - 1,
                [&](size_t n) { return nest(prefix, "", n); });
  expectLimit(limits::nesting - 1,
              [](size_t n) { return nest("a ** ", "", n); });
  for (auto [open, close] :
       {std::pair{"lambda a=", ": 0"},
        {"a or b and c < d | e ^ f & g << h + i * f(", ")"},
        {"[a for b in ", "]"},
        {"f'{a:{", "}}'"}})
    EXPECT_THAT(errorsOnSmallStack(
                    blocks(limits::indentedBlocks, nest(open, close, 400))),
                testing::HasSubstr("too-deeply-nested"));
}

TEST(Limits, TreeHeight) {
  // The statement and the first operand are nodes too.
  for (const char *link : {" + x", ".a", "()", "[0]"})
    expectLimit(limits::treeHeight - 2,
                [&](size_t n) { return nest("", link, n); });
  expectLimit(limits::treeHeight - 2, [](size_t n) {
    return "if x: pass\n" + repeated("elif x: pass\n", n);
  });
}

TEST(Limits, FlatInputMayBeLong) {
  for (const char *link : {", x", " or x", " < x", " = x", "; x", "\nx"})
    EXPECT_EQ(errorsOnSmallStack(nest("", link, 20000)), "") << link;
}

TEST(Limits, Sizes) {
  EXPECT_EQ(errorsIn(std::string(limits::sourceBytes, '#')), "");
  expectError(std::string(limits::sourceBytes + 1, '#'),
              "0:0 source-too-large");
  EXPECT_THAT(errorsOf([] { parseFile("/dev/zero"); }),
              testing::HasSubstr("source-too-large"));
  // A line's end is a token too.
  EXPECT_EQ(errorsIn(repeated("x\n", limits::tokens / 2)), "");
  expectError(repeated("x\n", limits::tokens / 2 + 1),
              concat(limits::tokens / 2 + 1, ":2 source-too-large"));
  std::string name = repeated("é", limits::unicodeNameBytes / 2);
  EXPECT_EQ(errorsIn(name), "");
  expectError(name + "e", "1:1 name-too-long");
  std::string longest(limits::decimalDigits, '9');
  EXPECT_EQ(literalIn(longest), longest);
  expectError(longest + "9", "1:1 invalid-number");
  EXPECT_EQ(llvm::count(errorsIn(repeated("a b\n", 1000)), '\n'),
            limits::errors);
}
