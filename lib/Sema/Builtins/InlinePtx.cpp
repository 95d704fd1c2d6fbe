// `cuda.inline_ptx(text, constraint, operand, ...)`, after CUDA C++'s `asm`.
// LLVM ends the process on a bad constraint or operand number, so all that it
// would check is checked here.

#include "Builtins/Builtins.h"
#include "Constants/Libraries.h"
#include "Values/Pointers.h"

#include "llvm/ADT/StringExtras.h"

using namespace kjit;
using namespace kjit::sema;

namespace {

/// A kind of PTX register.
struct RegisterClass {
  char letter;
  /// What a Python number becomes.
  ScalarType plain;
  const char *holds;

  /// The untyped registers take the bits of a float too.
  bool takes(ScalarType type) const {
    if (!plain.isInteger())
      return type == plain;
    return (type.isInteger() || type.isFloat()) && type.bytes == plain.bytes;
  }
};

constexpr RegisterClass registerClasses[] = {
    {'b', dtype::boolean, "a bool"},
    {'h', dtype::int16, "a 16-bit number"},
    {'r', dtype::int32, "a 32-bit number"},
    {'l', dtype::int64, "a 64-bit number or an array"},
    {'f', dtype::float32, "a float32"},
    {'d', dtype::float64, "a float64"}};

/// Collects the operands in LLVM's order, which has the results first.
class Statement {
public:
  explicit Statement(Builder &b) : b(b) {}

  void addOperand(const Value &constraint, const Value &operand);
  Value emit(llvm::StringRef text);

private:
  /// What `%n` stands for: an immediate, or else a result or an input.
  struct Reference {
    std::string immediate;
    bool isResult = false;
    size_t index = 0;
  };

  template <typename... Parts>
  [[noreturn]] void refuse(const Parts &...parts) const {
    b.fail("bad-inline-ptx"_diag, "operand %", references.size(),
           " of the inline PTX ", parts...);
  }
  Value input(const RegisterClass &kind, const Value &operand);
  std::string translate(llvm::StringRef text) const;

  Builder &b;
  std::vector<Reference> references;
  std::vector<Type> results;
  Values inputs;
  std::vector<std::string> resultConstraints;
  std::vector<std::string> inputConstraints;
};

} // namespace

Value Statement::input(const RegisterClass &kind, const Value &operand) {
  const Type &type = operand.type;
  if (type.isArray() && kind.letter == 'l')
    return operand;
  if (type.is(Type::Kind::Pointer) && kind.letter == 'l')
    return pointeeOf(operand);
  if (type.isScalar() && kind.takes(type.element()))
    return operand;
  // A constant is narrowed only if it keeps its value.
  if (std::optional<int64_t> value = type.constantInteger();
      value && kind.plain.isInteger() &&
      (llvm::isIntN(kind.plain.bits(), *value) ||
       llvm::isUIntN(kind.plain.bits(), *value)))
    return b.cast(operand, kind.plain);
  if (type.constant() && type.weak() && !type.element().isComplex() &&
      kind.plain.isFloat())
    return b.cast(operand, kind.plain);
  refuse("is ", type, ", but '", kind.letter, "' takes ", kind.holds,
         "; cast it, or change the constraint");
}

void Statement::addOperand(const Value &constraint, const Value &operand) {
  if (!constraint.type.is(Type::Kind::String))
    refuse("needs a string such as 'r' or '=f' before it, not ",
           constraint.type);
  llvm::StringRef letter = constraint.type.text();
  if (letter == "n") {
    std::optional<int64_t> value = operand.type.constantInteger();
    if (!value)
      refuse("must be a constant integer for 'n', not ", operand.type);
    references.push_back({concat(*value)});
    return;
  }
  bool isWritten = letter.consume_front("=");
  bool isUpdated = !isWritten && letter.consume_front("+");
  const auto *kind = llvm::find_if(registerClasses, [&](const auto &candidate) {
    return letter == llvm::StringRef(&candidate.letter, 1);
  });
  if (kind == std::end(registerClasses))
    refuse("has the constraint '", constraint.type.text(),
           "'; use one of b h r l f d, after '=' or '+' for a result, or n");

  Reference reference{.isResult = isWritten || isUpdated};
  reference.index = reference.isResult ? results.size() : inputs.size();
  if (isWritten) {
    std::optional<ScalarType> type = asDType(operand.type);
    if (!type || !kind->takes(*type))
      refuse("is a result, so it needs a type that fits '", kind->letter,
             "', such as ", kind->plain, ", not ", operand.type);
    results.push_back(Type::ofScalar(*type));
  } else {
    if (isUpdated && input(*kind, operand).type.isArray())
      refuse("is an array, whose address cannot change; use 'l'");
    inputs.push_back(input(*kind, operand));
    inputConstraints.push_back(isUpdated ? concat(reference.index)
                                         : letter.str());
    if (isUpdated)
      results.push_back(Type::ofScalar(inputs.back().element()));
  }
  if (reference.isResult)
    resultConstraints.push_back("=" + letter.str());
  references.push_back(reference);
}

/// From CUDA's `%0` to LLVM's `${0}`. A name such as `%laneid` stays.
std::string Statement::translate(llvm::StringRef text) const {
  std::string translated;
  while (!text.empty()) {
    char byte = text.front();
    if (!llvm::isPrint(byte) && !llvm::isSpace(byte))
      b.fail("bad-inline-ptx"_diag, "PTX may hold only printable ASCII");
    text = text.drop_front();
    llvm::StringRef digits = text.take_while(llvm::isDigit);
    if (byte != '%' || digits.empty()) {
      translated.append(byte == '$' ? 2 : 1, byte);
      if (byte == '%')
        text.consume_front("%");
      continue;
    }
    size_t number = 0;
    if (digits.getAsInteger(10, number) || number >= references.size())
      b.fail("bad-inline-ptx"_diag, "the inline PTX names %", digits.str(),
             ", but it has ", counted(references.size(), "operand"));
    text = text.drop_front(digits.size());
    const auto &[immediate, isResult, index] = references[number];
    translated +=
        immediate.empty()
            ? concat("${", index + (isResult ? 0 : results.size()), "}")
            : immediate;
  }
  return translated;
}

Value Statement::emit(llvm::StringRef text) {
  llvm::append_range(resultConstraints, inputConstraints);
  Type result = results.empty() ? Type()
                : results.size() == 1
                    ? results[0]
                    : Type::ofItems(Type::Kind::Tuple, results);
  return b.emit(
      code::InlinePtx{translate(text), llvm::join(resultConstraints, ",")},
      inputs, result);
}

void sema::addInlinePtxBuiltins(BuiltinTable &table) {
  table.function("numba.cuda.inline_ptx", "code, *operands", [](Call &call) {
    if (!call[0].type.is(Type::Kind::String))
      call.refuse(0, "a string");
    Values operands = call[1].items();
    if (operands.size() % 2)
      call.refuse(1, "a constraint and a value or a type in turn");
    Statement statement(call.b);
    for (size_t index = 0; index < operands.size(); index += 2)
      statement.addOperand(operands[index], operands[index + 1]);
    return statement.emit(call[0].type.text());
  });
  table.function("builtins.breakpoint", "",
                 [](Call &call) { return Statement(call.b).emit("brkpt;"); });
}
