#include "Builtins/Builtins.h"

#include "llvm/ADT/STLExtras.h"

using namespace kjit;
using namespace kjit::sema;
using Kind = Type::Kind;

/// What a GPU's `printf` takes.
static constexpr size_t maxValues = 32;

static void appendItems(Call &call, Message &line, const Value &tuple,
                        std::string_view separator);

static void append(Call &call, Message &line, const Value &value) {
  const Type &type = value.type;
  if (type.is(Kind::Tuple)) {
    appendItems(call, line << "(", value, ", ");
    line << (type.items.size() == 1 ? ",)" : ")");
  } else if (type.is(Kind::None)) {
    line << "None";
  } else if (type.is(Kind::String)) {
    line << value;
  } else if (type.isScalar() && !type.element.isComplex() &&
             !type.element.isTime()) {
    // A constant float must have the same six decimals as any other.
    line << (type.element.isFloat()
                 ? call.b.convert(value, type.withoutConstants())
                 : value);
  } else {
    call.b.fail("bad-argument"_diag,
                "print() takes strings, real numbers and tuples of them, not ",
                type, "; print its parts");
  }
}

static void appendItems(Call &call, Message &line, const Value &tuple,
                        std::string_view separator) {
  for (auto [index, item] : llvm::enumerate(tuple.items()))
    append(call, line << (index ? separator : ""), item);
}

static std::string textOption(Call &call, size_t index, const char *otherwise) {
  if (call.has(index) && !call[index].type.is(Kind::String))
    call.refuse(index, "a string");
  return call.has(index) ? call[index].type.text : otherwise;
}

void sema::addPrintBuiltin(BuiltinTable &table) {
  table.function("builtins.print", "*values, sep=, end=", [](Call &call) {
    Message line;
    appendItems(call, line, call[0], textOption(call, 1, " "));
    line << textOption(call, 2, "\n");
    if (line.values.size() > maxValues)
      call.b.fail("too-many-arguments"_diag, "print() takes at most ",
                  maxValues, " numbers, but got ", line.values.size(),
                  "; call it twice");
    return call.b.emit(code::Print{line.text}, line.values);
  });
}
