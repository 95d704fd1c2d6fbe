#ifndef KJIT_LIB_SEMA_VALUES_ARGUMENTS_H
#define KJIT_LIB_SEMA_VALUES_ARGUMENTS_H

#include "Values/Builder.h"

namespace kjit::sema {

struct Arguments {
  Values positional;
  std::vector<std::pair<std::string_view, Value>> keywords;
};

struct Parameter {
  enum class Kind : uint8_t { PositionalOnly, Ordinary, Star, KeywordOnly };

  std::string name;
  Kind kind = Kind::Ordinary;
  bool isOptional = false;
};

/// Matches arguments to parameters as Python does. The result has an item for
/// each parameter: a tuple for a star, and nothing for an omitted option.
std::vector<std::optional<Value>>
bindArguments(Builder &b, std::string_view callee,
              llvm::ArrayRef<Parameter> parameters, const Arguments &arguments);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_VALUES_ARGUMENTS_H
