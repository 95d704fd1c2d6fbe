#include "Builtins/Outputs.h"

#include "Builtins/NumPy.h"
#include "Promotion.h"
#include "Values/ArrayExpressions.h"
#include "Values/Indexing.h"
#include "Values/Shapes.h"

#include "llvm/ADT/STLExtras.h"

using namespace kjit;
using namespace kjit::sema;
using Kind = Type::Kind;

static void checkOutput(Builder &b, const Value &out, const Value &result,
                        bool castsFreely) {
  if (!out.type.isArray() || out.rank() < result.rank())
    b.fail("bad-output"_diag, "the output must be an array that can hold ",
           result.type, ", not ", out.type);
  if (!castsFreely && !castsWithinKind(result.element(), out.element()))
    b.fail("in-place-cast"_diag, "this gives ", result.element(),
           ", which NumPy will not store in ", out.element(),
           "; assign to out[...] to convert");
}

Value sema::intoOutput(Call &call, const Value &result) {
  Builder &b = call.b;
  size_t index = call.indexOf("out");
  if (!call.has(index))
    return result;
  const Value &out = call[index];
  checkOutput(b, out, result, /*castsFreely=*/false);
  Values shape = shapeOf(b, out);
  checkSameShape(b, shape, shapeOf(b, result),
                 "the output does not have the result's shape");
  assignElements(b, out, result);
  return out;
}

/// One for each result, and `None` where a new array is wanted.
static Values outputsOf(Call &call, unsigned arity, unsigned numOutputs) {
  Values outputs = call[arity].items();
  if (size_t index = call.indexOf("out"); call.has(index)) {
    if (!outputs.empty())
      call.b.fail("repeated-argument"_diag,
                  "the output is given both by position and as 'out'");
    outputs = call[index].type.is(Kind::Tuple) ? call[index].items()
                                               : Values{call[index]};
    if (outputs.size() != numOutputs)
      call.refuse(index, counted(numOutputs, "array"));
  }
  if (outputs.size() > numOutputs)
    call.b.fail("too-many-arguments"_diag, "this ufunc takes ",
                counted(arity, "operand"), " and at most ",
                counted(numOutputs, "output"));
  outputs.resize(numOutputs);
  return outputs;
}

static bool castsFreely(Call &call) {
  size_t index = call.indexOf("casting");
  const Type &rule = call[index].type;
  if (call.has(index) &&
      (!rule.is(Kind::String) ||
       (rule.text() != "same_kind" && rule.text() != "unsafe")))
    call.refuse(index, "'same_kind' or 'unsafe'");
  return rule.text() == "unsafe";
}

void sema::writeOutput(Call &call, const Value &out, const Value &result) {
  checkOutput(call.b, out, result, castsFreely(call));
  size_t where = call.indexOf("where");
  if (!call.has(where))
    return assignElements(call.b, out, result);
  Value mask = numericArgument(call, where);
  if (!mask.element().isBool())
    call.refuse(where, "a mask");
  assignWhere(call.b, out, result, mask);
}

static Value applyUfunc(Call &call, unsigned arity, unsigned numOutputs,
                        const BuiltinTable::Emit &emit) {
  Values outputs = outputsOf(call, arity, numOutputs);
  for (unsigned index = 0; index < arity; ++index)
    call.replace(index, numericArgument(call, index));
  Value computed = emit(call);
  Values results = numOutputs == 1 ? Values{computed} : computed.items();

  for (auto [result, out] : llvm::zip_equal(results, outputs)) {
    if (!out.type.is(Kind::None)) {
      writeOutput(call, out, result);
      result = out;
    } else if (call.has(call.indexOf("where"))) {
      call.b.fail("bad-output"_diag, "'where' would leave a new array's other "
                                     "elements unset; pass 'out' too");
    }
  }
  return numOutputs == 1 ? results.front() : call.b.tuple(results);
}

void sema::addUfunc(BuiltinTable &table, const std::string &path,
                    unsigned arity, const BuiltinTable::Emit &emit,
                    unsigned numOutputs) {
  table.function(
      path,
      concat(arity == 1 ? "x" : "x1, x2", ", *outputs, out=, where=, casting="),
      [=](Call &call) { return applyUfunc(call, arity, numOutputs, emit); });
}
