#include "Helpers.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace kjit;
using namespace kjit::ast;

TEST(Tree, Numbers) {
  EXPECT_EQ(literalIn("0o1_777_777_777_777_777_777_777"),
            "18446744073709551615");
  EXPECT_EQ(literalIn("0b_101"), "5");
  EXPECT_EQ(literalIn("0_0"), "0");
  EXPECT_EQ(literalIn("09.5e-1"), "0.95");
  EXPECT_EQ(literalIn("1e999"), "inf");
  EXPECT_EQ(literalIn("3e-324"), "5e-324");
  EXPECT_EQ(literalIn("012J"), "12j");
  std::string huge = "0x1" + std::string(5000, '0');
  EXPECT_EQ(literalIn(huge), huge);
}

TEST(Tree, IntegersKnowIfTheyFit) {
  auto fitted = [](const char *text) {
    auto tree = parseExpression("e", text);
    return std::get<Integer>(llvm::cast<Constant>(tree->expression)->value)
        .asUInt64();
  };
  EXPECT_EQ(fitted("0x00000000000000000000"), 0U);
  EXPECT_EQ(fitted("18446744073709551615"), UINT64_MAX);
  EXPECT_EQ(fitted("18446744073709551616"), std::nullopt);
}

TEST(Tree, Expression) {
  EXPECT_EQ(dump(*parseExpression("e", "  ﬁ[::1]\n\n"), {.indent = false}),
            "Expression(body=Subscript(value=Name(id='fi', ctx=Load()), "
            "slice=Slice(step=Constant(value=1)), ctx=Load()))\n");
  auto errors = [](const char *text) {
    return errorsOf([&] { parseExpression("e", text); });
  };
  EXPECT_THAT(errors(""), testing::StartsWith("1:1 invalid-syntax"));
  EXPECT_THAT(errors("a\nb"), testing::StartsWith("2:1 invalid-syntax"));
  EXPECT_THAT(errors("*a, b"), testing::StartsWith("1:1 invalid-syntax"));
  EXPECT_THAT(errors("void(a"), testing::StartsWith("1:5 unclosed-bracket"));
}

TEST(Tree, ChildrenComeInOrder) {
  auto tree = parseExpression("e", "f((a) // b, *c, k=[d for d in e])");
  std::vector<std::string> children;
  forEachChild(*tree->expression, [&](const Node &child) {
    std::string_view words =
        llvm::TypeSwitch<const Node *, std::string_view>(&child)
            .Case([](const BinOp *binary) { return spelling(binary->op); })
            .Default(describe(child));
    children.push_back(concat(child.range.text(), ": ", words));
  });
  EXPECT_THAT(children,
              testing::ElementsAre("f: a name", "(a) // b: //",
                                   "*c: a starred expression",
                                   "k=[d for d in e]: a keyword argument"));
  EXPECT_EQ(tree->expression->height, 5);
}

TEST(Tree, SoftKeywordsAreNames) {
  auto tree =
      parseModule("t.py", "match(x)\nmatch[a]: int\ntype = case = _\n"
                          "match (x):\n  case case: pass\ntype type = type\n");
  std::vector<Kind> kinds;
  for (const Stmt *statement : tree->body)
    kinds.push_back(statement->kind);
  EXPECT_THAT(kinds,
              testing::ElementsAre(Kind::ExprStmt, Kind::AnnAssign,
                                   Kind::Assign, Kind::Match, Kind::TypeAlias));
}

TEST(Tree, ParenthesesAfterWith) {
  auto items = [](const char *text) {
    auto tree = parseModule("t.py", concat("with ", text, ": pass"));
    return llvm::cast<With>(tree->body[0])->items.size();
  };
  EXPECT_EQ(items("(a, b, c)"), 3U);
  EXPECT_EQ(items("(a, b, c), d"), 2U);
  EXPECT_EQ(items("(a, b, c) as d"), 1U);
  EXPECT_EQ(items("(a, *b)"), 1U);
  EXPECT_EQ(items("()"), 1U);
}
