#include "Values/Products.h"

#include "Promotion.h"
#include "Values/ArrayExpressions.h"
#include "Values/Indexing.h"
#include "Values/LoopNests.h"
#include "Values/Shapes.h"

#include "llvm/ADT/STLExtras.h"

using namespace kjit;
using namespace kjit::sema;

namespace {

/// A row of one array and a column of the other.
class InnerProduct {
public:
  InnerProduct(Builder &b, const Value &lhs, const Value &rhs, unsigned axis)
      : b(b), lhs(lhs), rhs(rhs), axis(Value::integer(axis)),
        length(extentOf(b, lhs, lhs.rank() - 1)) {
    checkSameShape(b, {length}, {extentOf(b, rhs, axis)},
                   "the factors of a product are not aligned");
  }

  /// Each index lacks the axis that is summed over.
  Value at(const Values &left, const Values &right) const {
    ScalarType type = commonType(lhs.element(), rhs.element());
    ScalarType wide = atLeastSingle(type);
    Values total = foldOver(
        b, {length}, {b.cast(Value::integer(0), wide)},
        [&](const Values &k, const Values &sum) {
          Values row = left;
          row.push_back(k[0]);
          Value x = loadElement(b, lhs, row);
          Value y = loadElement(b, rhs, inserted(b, right, axis, k[0]));
          Value product = computeIn(b, wide, ast::Operator::Mult, x, y);
          return Values{
              computeIn(b, wide, ast::Operator::Add, sum[0], product)};
        });
    return b.cast(total[0], type);
  }

private:
  Builder &b;
  const Value &lhs;
  const Value &rhs;
  Value axis;
  Value length;
};

} // namespace

Value sema::contract(Builder &b, const Value &lhs, const Value &rhs,
                     unsigned axis) {
  InnerProduct product(b, lhs, rhs, axis);
  Values shape = shapeOf(b, lhs);
  shape.pop_back();
  llvm::append_range(shape, without(b, shapeOf(b, rhs), Value::integer(axis)));
  checkRank(b, shape.size());
  return generateElements(b, shape, [&](const Values &at) {
    auto middle = at.begin() + (lhs.rank() - 1);
    return product.at({at.begin(), middle}, {middle, at.end()});
  });
}

Value sema::matrixProduct(Builder &b, const Value &lhs, const Value &rhs) {
  for (const Value &operand : {lhs, rhs})
    if (!operand.type.isArray() || operand.rank() == 0)
      b.fail("bad-operands"_diag, "operator '@' does not take ", lhs.type,
             " and ", rhs.type, "; it needs arrays with an axis, so use '*'");
  unsigned axis = std::max(rhs.rank(), 2U) - 2;
  if (lhs.rank() == 1 || rhs.rank() <= 2)
    return contract(b, lhs, rhs, axis);

  // Two stacks of matrices, which broadcast.
  InnerProduct product(b, lhs, rhs, axis);
  Values left = shapeOf(b, lhs);
  Values right = shapeOf(b, rhs);
  Values matrix{left[left.size() - 2], right.back()};
  left.resize(left.size() - 2);
  right.resize(right.size() - 2);
  Values stack = broadcastShape(b, {left, right});
  Values shape = stack;
  llvm::append_range(shape, matrix);
  return generateArray(b, shape, [&](const Values &at) {
    Values which(at.begin(), at.end() - 2);
    Values row = broadcastPositions(b, left, stack, which);
    row.push_back(at[at.size() - 2]);
    Values column = broadcastPositions(b, right, stack, which);
    column.push_back(at.back());
    return product.at(row, column);
  });
}
