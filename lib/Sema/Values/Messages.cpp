#include "Values/Messages.h"

#include "Values/Arguments.h"
#include "Values/Optionals.h"
#include "kjit/Runtime/Context.h"

#include "llvm/ADT/STLExtras.h"

using namespace kjit;
using namespace kjit::sema;
using Kind = Type::Kind;

/// The `x`, `y` and `z` of `cuda.threadIdx` and its kin; otherwise nothing.
static Values axesOf(Builder &b, const Type &type) {
  Values axes;
  if (type.is(Kind::Library))
    for (const char *axis : {".x", ".y", ".z"})
      if (std::optional<Value> position = b.readProperty(type.text() + axis))
        axes.push_back(*position);
  return axes;
}

static void append(Builder &b, Message &message, const Value &value,
                   TextUse use) {
  const Type &type = value.type;
  if (type.is(Kind::Tuple)) {
    appendValues(b, message << "(", value.items(), ", ", use);
    message << (type.items().size() == 1 ? ",)" : ")");
  } else if (type.is(Kind::Text)) {
    appendValues(b, message, value.items(), "", use);
  } else if (type.is(Kind::None)) {
    message << "None";
  } else if (type.is(Kind::String)) {
    message << value;
  } else if (type.isScalar() &&
             (type.element().isIntegerOrBool() || type.element().isFloat())) {
    // A constant float must print as any other does.
    message << (type.element().isFloat() && use == TextUse::Print
                    ? b.convert(value, type.withoutConstants())
                    : value);
  } else if (Values axes = axesOf(b, type); !axes.empty()) {
    append(b, message, b.tuple(axes), use);
  } else if (use == TextUse::Print) {
    b.fail("bad-argument"_diag,
           "print() takes strings, real numbers and tuples of them, not ", type,
           "; print its parts");
  } else {
    b.fail("bad-exception"_diag,
           "an error's message can hold strings and real numbers, not ", type);
  }
}

void sema::appendValues(Builder &b, Message &message, const Values &values,
                        std::string_view separator, TextUse use) {
  for (auto [index, value] : llvm::enumerate(values))
    append(b, message << (index ? separator : ""), value, use);
}

static void findOptionals(const Value &value, Values &found) {
  if (!value.type.is(Kind::Optional))
    for (const Value &item : value.items())
      findOptionals(item, found);
  else if (!llvm::is_contained(found, value))
    found.push_back(value);
}

static Value replace(const Value &value, const Value &old, const Value &with) {
  return value == old ? with : value.mapItems([&](const Value &item) {
    return replace(item, old, with);
  });
}

void sema::forEachPresence(Builder &b, const Value &value,
                           llvm::function_ref<void(const Value &)> use) {
  Values optionals;
  findOptionals(value, optionals);
  if (optionals.empty())
    return use(value);
  if (constexpr size_t most = 6; optionals.size() > most)
    b.fail("too-many-arguments"_diag, "one text can hold at most ", most,
           " values that may be None; test them first");
  auto goOnWith = [&](const Value &part) {
    forEachPresence(b, replace(value, optionals[0], part), use);
    return Value();
  };
  b.branch(
      isPresent(optionals[0]),
      [&] { return goOnWith(payloadOf(optionals[0])); },
      [&] { return goOnWith(Value()); });
}

Value sema::makeException(Builder &b, std::string name,
                          const Arguments &arguments) {
  if (!arguments.keywords.empty())
    b.fail("bad-exception"_diag,
           "in a kernel, an exception takes only positional arguments");
  return b.tuple(arguments.positional, Kind::Exception,
                 TextInfo{std::move(name)});
}

Message sema::errorMessage(Builder &b, const Values &arguments) {
  Message message;
  appendValues(b, message, arguments, ", ", TextUse::Error);
  if (message.values.size() > runtime::maxErrorValues)
    b.fail("bad-exception"_diag, "an error's message can hold at most ",
           runtime::maxErrorValues, " values that are not constant");
  return message;
}
