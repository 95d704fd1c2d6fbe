#include "Values/Arguments.h"

#include "kjit/Support/Spelling.h"

#include "llvm/ADT/STLExtras.h"

using namespace kjit;
using namespace kjit::sema;
using Kind = Parameter::Kind;

static bool takesKeyword(const Parameter &parameter) {
  return parameter.kind == Kind::Ordinary ||
         parameter.kind == Kind::KeywordOnly;
}

static std::vector<std::string>
keywordsOf(llvm::ArrayRef<Parameter> parameters) {
  std::vector<std::string> names;
  for (const Parameter &parameter : parameters)
    if (takesKeyword(parameter))
      names.push_back(parameter.name);
  return names;
}

std::vector<std::optional<Value>>
sema::bindArguments(Builder &b, std::string_view callee,
                    llvm::ArrayRef<Parameter> parameters,
                    const Arguments &arguments) {
  std::vector<std::optional<Value>> bound(parameters.size());
  llvm::ArrayRef<Value> rest = arguments.positional;
  for (auto [parameter, slot] : llvm::zip(parameters, bound)) {
    if (parameter.kind == Kind::Star)
      slot = b.tuple(std::exchange(rest, {}));
    else if (parameter.kind != Kind::KeywordOnly && !rest.empty())
      slot = rest.consume_front();
  }
  if (!rest.empty())
    b.fail("too-many-arguments"_diag, callee, "() takes at most ",
           counted(arguments.positional.size() - rest.size(), "argument"),
           " here, but got ", arguments.positional.size());

  for (const auto &keyword : arguments.keywords) {
    const auto *match =
        llvm::find_if(parameters, [&](const Parameter &parameter) {
          return parameter.name == keyword.first && takesKeyword(parameter);
        });
    if (match == parameters.end())
      b.fail("unknown-keyword"_diag, callee, "() takes no argument '",
             keyword.first, "' in a kernel",
             suggestion(keyword.first, keywordsOf(parameters)));
    std::optional<Value> &slot = bound[match - parameters.begin()];
    if (slot)
      b.fail("repeated-argument"_diag, callee, "() got two values for '",
             keyword.first, "'");
    slot = keyword.second;
  }

  for (auto [parameter, slot] : llvm::zip(parameters, bound))
    if (!slot && !parameter.isOptional)
      b.fail("missing-argument"_diag, callee, "() needs the argument '",
             parameter.name, "'");
  return bound;
}
