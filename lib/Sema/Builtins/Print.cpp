#include "Builtins/Builtins.h"
#include "Values/Messages.h"

using namespace kjit;
using namespace kjit::sema;
using Kind = Type::Kind;

/// What a GPU's `printf` takes.
static constexpr size_t maxValues = 32;

/// A longer line is written in several pieces.
static void printLine(Builder &b, const Message &line) {
  size_t first = 0;
  do {
    size_t count = std::min(line.values.size() - first, maxValues);
    code::Print piece{llvm::ArrayRef(line.text).slice(first, count + 1)};
    if (first)
      piece.text.front().clear();
    b.emit(piece, llvm::ArrayRef(line.values).slice(first, count));
    first += count;
  } while (first < line.values.size());
}

static std::string textOption(Call &call, size_t index, const char *otherwise) {
  if (call.has(index) && !call[index].type.is(Kind::String))
    call.refuse(index, "a string");
  return call.has(index) ? call[index].type.text() : otherwise;
}

void sema::addPrintBuiltin(BuiltinTable &table) {
  // Nothing is held back, so `flush` changes nothing.
  table.function("builtins.print",
                 "*values, sep=, end=, flush=", [](Call &call) {
                   forEachPresence(call.b, call[0], [&](const Value &values) {
                     Message line;
                     appendValues(call.b, line, values.items(),
                                  textOption(call, 1, " "), TextUse::Print);
                     printLine(call.b, line << textOption(call, 2, "\n"));
                   });
                   return Value();
                 });
  table.acceptOptionals("builtins.print");
}
