// The parameters that many of NumPy's functions share.

#include "Builtins/NumPy.h"
#include "Builtins/Outputs.h"
#include "Values/Indexing.h"
#include "Values/NewArrays.h"
#include "Values/Reshape.h"
#include "Values/Shapes.h"

using namespace kjit;
using namespace kjit::sema;

static void define(BuiltinTable &table, const std::string &path,
                   std::string_view parameters,
                   const BuiltinTable::Emit &emit) {
  bool hasOut = parameters.find(" out=") != std::string_view::npos;
  table.function(path, parameters, [=](Call &call) {
    Value result = emit(call);
    return hasOut ? intoOutput(call, result) : result;
  });
}

void sema::addFunction(BuiltinTable &table, std::string_view name,
                       std::string_view parameters,
                       const BuiltinTable::Emit &emit) {
  define(table, concat("numpy.", name), parameters, emit);
}

void sema::addFunctionAndMethod(BuiltinTable &table, std::string_view name,
                                std::string_view parameters,
                                const BuiltinTable::Emit &emit) {
  addFunction(table, name, parameters, emit);
  define(table, concat("array.", name), parameters, emit);
}

Value sema::callNumPy(Builder &b, std::string_view name, Values arguments) {
  return callBuiltin(b, *findBuiltin(concat("numpy.", name)),
                     {std::move(arguments)});
}

Value sema::arrayArgument(Call &call, size_t index) {
  if (!isArrayLike(call[index].type))
    call.refuse(index, "an array");
  return asArray(call.b, call[index]);
}

Value sema::numericArgument(Call &call, size_t index) {
  return call[index].type.isScalar() ? call[index] : arrayArgument(call, index);
}

bool sema::flagArgument(Call &call, std::string_view name, bool otherwise) {
  size_t index = call.indexOf(name);
  if (!call.has(index))
    return otherwise;
  if (!call.integer(index).type.constant())
    call.refuse(index, "True or False, known at compile time");
  return call[index].type.constant()->isTrue();
}

Value sema::countArgument(Call &call, std::string_view name,
                          int64_t otherwise) {
  size_t index = call.indexOf(name);
  return call.has(index) ? asCount(call.b, call.integer(index), name)
                         : Value::integer(otherwise);
}

ScalarType sema::dtypeArgument(Call &call, ScalarType otherwise) {
  size_t index = call.indexOf("dtype");
  return call.has(index) ? call.dtype(index) : otherwise;
}

Layout sema::orderArgument(Call &call, char otherwise,
                           std::optional<Layout> like) {
  size_t index = call.indexOf("order");
  const Type &given = call[index].type;
  std::string order = given.is(Type::Kind::String) ? given.text()
                      : call.has(index)            ? ""
                                                   : std::string(1, otherwise);
  if (order == "C" || order == "F")
    return order == "C" ? Layout::C : Layout::Fortran;
  if (!like || (order != "A" && order != "K"))
    call.refuse(index, like ? "'C', 'F', 'A' or 'K'" : "'C' or 'F'");
  return like == Layout::Fortran ? Layout::Fortran : Layout::C;
}

std::pair<Value, Value> sema::alongAxis(Call &call,
                                        std::optional<int64_t> otherwise) {
  Value array = arrayArgument(call, 0);
  size_t index = call.indexOf("axis");
  if (!call.has(index) && (call.isGiven(index) || !otherwise))
    return {flatValues(call.b, array), Value::integer(0)};
  return {array,
          axisOf(call.b, countArgument(call, "axis", otherwise.value_or(0)),
                 array.rank())};
}

void sema::requireOrdered(Builder &b, const Value &value) {
  if (value.element().isComplex())
    b.fail("bad-operands"_diag, "complex numbers have no order; use abs()");
}

void sema::requireNumbers(Builder &b, ScalarType type) {
  if (type.isTime())
    b.fail("bad-operands"_diag, "this takes numbers, not ", type,
           "; use .view(np.int64)");
}

void sema::requireRank(Call &call, size_t index, const Value &array,
                       unsigned lowest, unsigned highest) {
  if (array.rank() < lowest)
    call.refuse(index,
                concat("an array of at least ", counted(lowest, "dimension")));
  if (array.rank() > highest)
    call.refuse(index,
                concat("an array of at most ", counted(highest, "dimension")));
}
