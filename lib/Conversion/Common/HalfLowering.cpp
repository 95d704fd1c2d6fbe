// float16 and bfloat16, where LLVM would be slow or round twice. The remedy for
// that is to round to odd first: an inexact result keeps a last bit of 1, so
// that the second rounding cannot take it for a tie.

#include "HalfLowering.h"

using namespace kjit;
using namespace kjit::lowering;
using IntegerTest = LLVM::ICmpPredicate;
using FloatTest = LLVM::FCmpPredicate;

Value lowering::roundToOddSingle(Emitter &e, Value integer, bool isSigned) {
  constexpr int64_t keptBits = 24;
  Type type = integer.getType();
  Value no = e.integer(e.getI1Type(), 0);
  Value size = isSigned ? e.intrinsic("abs", type, {integer, no}) : integer;
  Value excess = LLVM::LShrOp::create(e, size, e.integer(type, keptBits));
  Value lostBits =
      LLVM::SubOp::create(e, e.integer(type, type.getIntOrFloatBitWidth()),
                          e.intrinsic("ctlz", type, {excess, no}));
  Value kept = LLVM::ShlOp::create(e, e.integer(type, -1), lostBits);
  Value lost = LLVM::XOrOp::create(e, kept, e.integer(type, -1));
  Value carry =
      LLVM::AddOp::create(e, LLVM::AndOp::create(e, integer, lost), lost);
  return LLVM::AndOp::create(e, LLVM::OrOp::create(e, integer, carry), kept);
}

Value lowering::emulateHalfFma(Emitter &e, Value a, Value b, Value c) {
  Type wide = e.getF64Type();
  auto extend = [&](Value x) { return LLVM::FPExtOp::create(e, wide, x); };
  auto minus = [&](Value x, Value y) { return LLVM::FSubOp::create(e, x, y); };
  // The product is exact, and Knuth's TwoSum gives the error of the sum.
  Value left = extend(a);
  Value product = LLVM::FMulOp::create(e, left, extend(b));
  Value addend = extend(c);
  Value sum = LLVM::FAddOp::create(e, product, addend);
  Value added = minus(sum, product);
  Value ofProduct = minus(product, minus(sum, added));
  Value error = LLVM::FAddOp::create(e, ofProduct, minus(addend, added));

  Value bits = e.bitsOf(sum);
  Value overshot =
      e.compare(IntegerTest::slt, LLVM::XOrOp::create(e, bits, e.bitsOf(error)),
                e.zero(bits.getType()));
  Value truncated =
      LLVM::SubOp::create(e, bits, e.resize(overshot, bits.getType()));
  Value odd = e.bitcast(LLVM::OrOp::create(e, truncated, e.i64(1)), wide);
  Value isInexact =
      LLVM::FCmpOp::create(e, FloatTest::one, error, e.zero(wide));
  return LLVM::FPTruncOp::create(e, a.getType(), e.select(isInexact, odd, sum));
}
