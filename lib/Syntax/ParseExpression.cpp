// Expressions down to the operands of operators, and targets.

#include "Grammar.h"

using namespace kjit;
using namespace kjit::ast;

/// From the loosest to the tightest.
enum class Parser::Precedence : uint8_t {
  None,
  Or,
  And,
  Not,
  Comparison,
  BitOr,
  BitXor,
  BitAnd,
  Shift,
  Sum,
  Product,
  Sign,
  Power
};

bool Parser::atExpression() const {
  return at(Tok::Name, Tok::Number, Tok::String, Tok::FormatBegin, Tok::LParen,
            Tok::LBracket, Tok::LBrace, Tok::Ellipsis, Tok::None, Tok::True,
            Tok::False, Tok::Plus, Tok::Minus, Tok::Tilde, Tok::Not, Tok::Await,
            Tok::Lambda, Tok::Star);
}

/// One item, or a tuple without parentheses.
const Expr *Parser::parseTupleOrOne(ParseExpr parseItem) {
  uint32_t begin = here();
  return parseRestOfTuple(begin, (this->*parseItem)(), parseItem);
}

const Expr *Parser::parseRestOfTuple(uint32_t begin, const Expr *first,
                                     ParseExpr parseItem) {
  if (!at(Tok::Comma))
    return first;
  ListOf<Expr> items{first};
  while (consume(Tok::Comma) && atExpression())
    items.push_back((this->*parseItem)());
  return make<Tuple>(begin, keep(items), ExprContext::Load);
}

const Expr *Parser::parseStarred(ParseExpr parseValue) {
  uint32_t begin = advance().begin;
  return make<Starred>(begin, (this->*parseValue)(), ExprContext::Load);
}

const Expr *Parser::parseYieldOrExpressions() {
  uint32_t begin = here();
  if (!consume(Tok::Yield))
    return parseStarExpressions();
  if (consume(Tok::From))
    return make<YieldFrom>(begin, parseExpression());
  return make<Yield>(begin, atExpression() ? parseStarExpressions() : nullptr);
}

const Expr *Parser::parseStarExpressions() {
  return parseTupleOrOne(&Parser::parseStarExpression);
}

const Expr *Parser::parseStarExpression() {
  return at(Tok::Star) ? parseStarred(&Parser::parseBitwiseOr)
                       : parseExpression();
}

const Expr *Parser::parseStarNamedExpression() {
  return at(Tok::Star) ? parseStarred(&Parser::parseBitwiseOr)
                       : parseNamedExpression();
}

const Expr *Parser::parseNamedExpression() {
  uint32_t begin = here();
  if (atNameBefore(Tok::Walrus)) {
    const Expr *target = asTarget(parseName(), ExprContext::Store);
    return make<NamedExpr>(begin, target, parseExpressionAfter(Tok::Walrus));
  }
  const Expr *value = parseExpression();
  if (at(Tok::Walrus))
    fail("invalid-target"_diag, begin,
         "only a plain name can stand before ':='");
  return value;
}

const Expr *Parser::parseExpression() {
  Nested nested(*this);
  if (at(Tok::Lambda))
    return parseLambda();
  uint32_t begin = here();
  const Expr *body = parseDisjunction();
  if (!consume(Tok::If))
    return body;
  const Expr *test = parseDisjunction();
  expect(Tok::Else, "in this conditional expression");
  return make<IfExp>(begin, test, body, parseExpression());
}

/// Null unless `introducer` comes next.
const Expr *Parser::parseExpressionAfter(Tok introducer) {
  return consume(introducer) ? parseExpression() : nullptr;
}

const Expr *Parser::parseDisjunction() {
  return parseOperators(Precedence::Or);
}

const Expr *Parser::parseBitwiseOr() {
  return parseOperators(Precedence::BitOr);
}

Parser::Precedence Parser::infixPrecedence() const {
  switch (peek().kind) {
  case Tok::Or:
    return Precedence::Or;
  case Tok::And:
    return Precedence::And;
  case Tok::Not:
    return peek(1).kind == Tok::In ? Precedence::Comparison : Precedence::None;
  case Tok::Less:
  case Tok::LessEqual:
  case Tok::Greater:
  case Tok::GreaterEqual:
  case Tok::EqualEqual:
  case Tok::NotEqual:
  case Tok::In:
  case Tok::Is:
    return Precedence::Comparison;
  case Tok::Bar:
    return Precedence::BitOr;
  case Tok::Caret:
    return Precedence::BitXor;
  case Tok::Ampersand:
    return Precedence::BitAnd;
  case Tok::LeftShift:
  case Tok::RightShift:
    return Precedence::Shift;
  case Tok::Plus:
  case Tok::Minus:
    return Precedence::Sum;
  case Tok::Star:
  case Tok::Slash:
  case Tok::SlashSlash:
  case Tok::Percent:
  case Tok::At:
    return Precedence::Product;
  case Tok::StarStar:
    return Precedence::Power;
  default:
    return Precedence::None;
  }
}

/// Reads the operators that bind at least as tightly as `loosest`.
const Expr *Parser::parseOperators(Precedence loosest) {
  uint32_t begin = here();
  const Expr *left = parsePrefixed(loosest);
  for (Precedence level; (level = infixPrecedence()) >= loosest;) {
    if (level <= Precedence::And) {
      left = parseBoolOp(begin, left);
    } else if (level == Precedence::Comparison) {
      left = parseComparison(begin, left);
    } else {
      Nested nested(*this);
      Operator op = *binaryOperator(advance().kind);
      // `**` groups to the right, and its exponent may have a sign.
      Precedence right = level == Precedence::Power
                             ? Precedence::Sign
                             : Precedence(int(level) + 1);
      left = make<BinOp>(begin, left, op, parseOperators(right));
    }
  }
  return left;
}

const Expr *Parser::parsePrefixed(Precedence loosest) {
  uint32_t begin = here();
  if (consume(Tok::Await))
    return make<Await>(begin, parsePrimary());
  bool isNot = at(Tok::Not) && loosest <= Precedence::Not;
  if (!isNot && !at(Tok::Plus, Tok::Minus, Tok::Tilde))
    return parsePrimary();
  UnaryOperator op = isNot            ? UnaryOperator::Not
                     : at(Tok::Plus)  ? UnaryOperator::UAdd
                     : at(Tok::Minus) ? UnaryOperator::USub
                                      : UnaryOperator::Invert;
  advance();
  Nested nested(*this);
  return make<UnaryOp>(
      begin, op, parseOperators(isNot ? Precedence::Not : Precedence::Sign));
}

const Expr *Parser::parseBoolOp(uint32_t begin, const Expr *first) {
  Nested nested(*this);
  bool isOr = at(Tok::Or);
  ListOf<Expr> values{first};
  while (consume(isOr ? Tok::Or : Tok::And))
    values.push_back(parseOperators(isOr ? Precedence::And : Precedence::Not));
  return make<BoolOp>(begin, isOr ? BoolOperator::Or : BoolOperator::And,
                      keep(values));
}

CmpOperator Parser::parseComparisonOperator() {
  switch (advance().kind) {
  case Tok::Less:
    return CmpOperator::Lt;
  case Tok::LessEqual:
    return CmpOperator::LtE;
  case Tok::Greater:
    return CmpOperator::Gt;
  case Tok::GreaterEqual:
    return CmpOperator::GtE;
  case Tok::EqualEqual:
    return CmpOperator::Eq;
  case Tok::NotEqual:
    return CmpOperator::NotEq;
  case Tok::In:
    return CmpOperator::In;
  case Tok::Is:
    return consume(Tok::Not) ? CmpOperator::IsNot : CmpOperator::Is;
  default:
    expect(Tok::In);
    return CmpOperator::NotIn;
  }
}

const Expr *Parser::parseComparison(uint32_t begin, const Expr *left) {
  Nested nested(*this);
  llvm::SmallVector<CmpOperator, 8> ops;
  ListOf<Expr> comparators;
  while (infixPrecedence() == Precedence::Comparison) {
    ops.push_back(parseComparisonOperator());
    comparators.push_back(parseBitwiseOr());
  }
  return make<Compare>(begin, left, keep(ops), keep(comparators));
}

/// Stops before comparisons, so that the `in` of a loop is left.
const Expr *Parser::parseTarget() {
  return at(Tok::Star) ? parseStarred(&Parser::parseBitwiseOr)
                       : parseBitwiseOr();
}

/// Reads `for TARGETS in`.
const Expr *Parser::parseLoopTarget() {
  expect(Tok::For);
  const Expr *target = parseTupleOrOne(&Parser::parseTarget);
  expect(Tok::In, "after the loop's variables");
  return asTarget(target, ExprContext::Store);
}

/// Only the parser holds these nodes yet, so it may still change them.
template <typename... Classes>
static bool setContext(const Expr *target, ExprContext context) {
  auto *node = const_cast<Expr *>(target);
  return ((llvm::isa<Classes>(node) &&
           (llvm::cast<Classes>(node)->ctx = context, true)) ||
          ...);
}

const Expr *Parser::asTarget(const Expr *target, ExprContext context) {
  bool isDelete = context == ExprContext::Del;
  if (setContext<Name, Attribute, Subscript>(target, context))
    return target;
  if (!setContext<Tuple, List>(target, context) &&
      (isDelete || !setContext<Starred>(target, context)))
    fail("invalid-target"_diag, target->range.begin, "cannot ",
         isDelete ? "delete " : "assign to ", describe(*target),
         "; a target is a name, an attribute, a subscript, or a tuple or list "
         "of those");
  forEachChild(*target, [&](const Node &element) {
    asTarget(llvm::cast<Expr>(&element), context);
  });
  return target;
}
