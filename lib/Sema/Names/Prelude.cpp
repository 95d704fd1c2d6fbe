#include "Names/Prelude.h"

#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/PreludePath.h"
#include "kjit/Support/Text.h"

using namespace kjit;
using namespace kjit::sema;

namespace kjit {
#define KJIT_PRELUDE(name) std::string_view prelude_##name();
#include "Prelude.def"
} // namespace kjit

static std::string_view sourceOf(std::string_view module) {
#define KJIT_PRELUDE(name)                                                     \
  if (module == #name)                                                         \
    return prelude_##name();
#include "Prelude.def"
  throw InternalError(concat("the prelude has no module '", module, "'"));
}

const Function &Prelude::function(std::string_view path) {
  std::string name(path.substr(0, path.find('.')));
  auto module = modules.find(name);
  if (module == modules.end())
    module = modules
                 .try_emplace(name,
                              ast::parseModule(concat(preludePath, name, ".py"),
                                               sourceOf(name)))
                 .first;
  std::optional<Type> found =
      module->second.globals().lookup(path.substr(name.size() + 1), {});
  if (!found || !found->function())
    throw InternalError(concat("the prelude has no function '", path, "'"));
  return *found->function();
}

bool Prelude::holds(const Function &function) {
  return function.where().file->path().starts_with(preludePath);
}
