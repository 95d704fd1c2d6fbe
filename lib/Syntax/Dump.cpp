#include "kjit/Syntax/Dump.h"

#include "Fields.h"

#include "llvm/ADT/StringExtras.h"

using namespace kjit;
using namespace kjit::ast;

/// Keeps the dump of a long chain linear in size.
static constexpr unsigned deepestIndent = 100;

namespace {
/// A node, or else finished text.
struct Value {
  const Node *node = nullptr;
  std::string text;
};

struct Field {
  std::string name;
  std::vector<Value> values;
  bool isList = false;
};

class Dumper {
public:
  explicit Dumper(DumpOptions options) : options(options) {}

  void printCall(std::string_view name, const std::vector<Field> &fields,
                 unsigned level);

  std::string out;

private:
  std::vector<Field> fieldsOf(const Node &node) const;
  bool fitsOnOneLine(const std::vector<Field> &fields) const;
  void print(const Value &value, unsigned level);
  void separate(bool isFirst, bool breakLine, unsigned level);

  DumpOptions options;
};
} // namespace

static Value words(std::string_view text) {
  return {nullptr, std::string(text)};
}

static Value valueOf(const Node *node) {
  return node ? Value{node} : words("None");
}
static Value valueOf(const Literal &value) { return words(repr(value)); }
static Value valueOf(Str text) { return valueOf(Literal(text)); }
static Value valueOf(Identifier name) { return valueOf(Str{name}); }
static Value valueOf(int number) { return words(std::to_string(number)); }

static Value valueOf(BoolOperator op) {
  return words(op == BoolOperator::And ? "And()" : "Or()");
}

static Value valueOf(Operator op) {
  switch (op) {
#define KJIT_OPERATOR(Kind, text, name)                                        \
  case Operator::name:                                                         \
    return words(#name "()");
#include "Tokens.def"
  }
  llvm_unreachable("unknown operator");
}

static Value valueOf(UnaryOperator op) {
  return words(std::array{"Invert()", "Not()", "UAdd()", "USub()"}[size_t(op)]);
}

static Value valueOf(CmpOperator op) {
  return words(std::array{"Eq()", "NotEq()", "Lt()", "LtE()", "Gt()", "GtE()",
                          "Is()", "IsNot()", "In()", "NotIn()"}[size_t(op)]);
}

static Value valueOf(ExprContext context) {
  return words(std::array{"Load()", "Store()", "Del()"}[size_t(context)]);
}

/// What is absent or empty is left out.
template <typename T>
static void addField(std::vector<Field> &fields, std::string name,
                     const T &value) {
  if constexpr (std::is_pointer_v<T> || std::is_same_v<T, Identifier>)
    if (value == T{})
      return;
  fields.push_back({std::move(name), {valueOf(value)}});
}

template <typename T>
static void addField(std::vector<Field> &fields, std::string name,
                     const llvm::ArrayRef<T> &items) {
  if (items.empty())
    return;
  fields.push_back({std::move(name), {}, true});
  for (const T &item : items)
    fields.back().values.push_back(valueOf(item));
}

static std::string_view classNameOf(Kind kind) {
  static constexpr std::string_view names[] = {
#define KJIT_NODE(Class, words) #Class,
#include "kjit/Syntax/Nodes.def"
  };
  switch (kind) {
  case Kind::ExprStmt:
    return "Expr";
  case Kind::Comprehension:
    return "comprehension";
  case Kind::Arguments:
    return "arguments";
  case Kind::Arg:
    return "arg";
  case Kind::Keyword:
    return "keyword";
  case Kind::Alias:
    return "alias";
  case Kind::WithItem:
    return "withitem";
  case Kind::MatchCase:
    return "match_case";
  default:
    return names[size_t(kind)];
  }
}

[[gnu::noinline]] std::vector<Field> Dumper::fieldsOf(const Node &node) const {
  std::vector<Field> fields;
  visitFields(node, [&](const char *name, const auto &value) {
    addField(fields, llvm::convertToSnakeFromCamelCase(name), value);
  });
  if (const auto *constant = llvm::dyn_cast<Constant>(&node)) {
    // CPython has `hasUPrefix` as a string.
    fields.pop_back();
    addField(fields, "kind", Identifier(constant->hasUPrefix ? "u" : ""));
  }
  if (options.positions &&
      !llvm::isa<Comprehension, Arguments, WithItem, MatchCase>(node)) {
    auto addPlace = [&](const std::string &prefix, uint32_t offset) {
      const SourceFile &file = *node.range.file;
      unsigned line = file.lineOf(offset);
      addField(fields, prefix + "lineno", int(line));
      addField(fields, prefix + "col_offset",
               int(offset - file.lineStart(line)));
    };
    addPlace("", node.range.begin);
    addPlace("end_", node.range.end);
  }
  return fields;
}

bool Dumper::fitsOnOneLine(const std::vector<Field> &fields) const {
  return fields.size() <= 3 && llvm::all_of(fields, [&](const Field &field) {
           const Node *node = field.values[0].node;
           return !field.isList && (!node || fieldsOf(*node).empty());
         });
}

void Dumper::separate(bool isFirst, bool breakLine, unsigned level) {
  if (!isFirst)
    out += breakLine ? "," : ", ";
  if (breakLine)
    out.append("\n").append(2 * std::min(level, deepestIndent), ' ');
}

void Dumper::print(const Value &value, unsigned level) {
  if (value.node)
    printCall(classNameOf(value.node->kind), fieldsOf(*value.node), level);
  else
    out += value.text;
}

void Dumper::printCall(std::string_view name, const std::vector<Field> &fields,
                       unsigned level) {
  bool breakLines = options.indent && !fitsOnOneLine(fields);
  out.append(name).append("(");
  for (const Field &field : fields) {
    separate(&field == &fields.front(), breakLines, level + 1);
    out.append(field.name).append(field.isList ? "=[" : "=");
    for (const Value &value : field.values) {
      if (field.isList)
        separate(&value == &field.values.front(), breakLines, level + 2);
      print(value, level + 1 + field.isList);
    }
    out += field.isList ? "]" : "";
  }
  out += ")";
}

std::string ast::dump(const Tree &tree, DumpOptions options) {
  std::vector<Field> fields;
  addField(fields, "body", tree.body);
  addField(fields, "body", tree.expression);
  Dumper dumper(options);
  dumper.printCall(tree.expression ? "Expression" : "Module", fields, 0);
  return std::move(dumper.out) + "\n";
}
