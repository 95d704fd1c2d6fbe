#ifndef KJIT_TEST_SYNTAX_HELPERS_H
#define KJIT_TEST_SYNTAX_HELPERS_H

#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"
#include "kjit/Syntax/Dump.h"

#include <gmock/gmock.h>

namespace kjit::ast {

/// A line "line:column name: message" for each error that `parse` throws.
inline std::string errorsOf(llvm::function_ref<void()> parse) {
  std::string text;
  try {
    parse();
  } catch (const Error &error) {
    for (const Diagnostic &one : error.diagnostics())
      text += concat(one.location.line, ":", one.location.column, " ",
                     one.name.text, ": ", one.message, "\n");
  }
  return text;
}

inline std::string errorsIn(std::string_view source) {
  return errorsOf([&] { parseModule("t.py", source); });
}

/// `source` has exactly one error, whose line starts with `expected`.
inline void expectError(std::string_view source, const std::string &expected) {
  SCOPED_TRACE(source.substr(0, 200));
  std::string errors = errorsIn(source);
  EXPECT_THAT(errors, testing::StartsWith(expected));
  EXPECT_EQ(llvm::count(errors, '\n'), 1) << errors;
}

/// The value of the literal that is the last statement of `source`.
inline std::string literalIn(std::string_view source) {
  auto tree = parseModule("t.py", source);
  const Expr *value = llvm::cast<ExprStmt>(tree->body.back())->value;
  return repr(llvm::cast<Constant>(value)->value);
}

} // namespace kjit::ast

#endif // KJIT_TEST_SYNTAX_HELPERS_H
