#include "kjit/Sema/SourceModules.h"

#include "Names/Bindings.h"
#include "Names/Classes.h"
#include "Names/Constants.h"
#include "Names/Decorators.h"
#include "Names/Libraries.h"
#include "Names/PythonNumbers.h"
#include "Nesting.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

#include <deque>
#include <set>

using namespace kjit;
using namespace kjit::sema;
using llvm::dyn_cast;
using Kind = Type::Kind;
namespace fs = std::filesystem;

namespace kjit::sema {

/// One file, or a package's folder. As a `Resolver` it has finished running.
class SourceModule : public Resolver {
public:
  /// `tree` is null for a folder without an `__init__.py`.
  SourceModule(SourceModules &modules, std::unique_ptr<ast::Tree> tree,
               fs::path folder, bool isPackage,
               SourceModules::Overrides overrides = {})
      : modules(modules), tree(std::move(tree)), folder(std::move(folder)),
        isPackage(isPackage), overrides(std::move(overrides)) {}

  void scan();
  std::optional<Type> lookup(std::string_view name, SourceRange use) override;
  std::vector<std::string> names() const override { return bindings.names(); }
  bool mayBeJitted(std::string_view name);
  const SourceFile *file() const { return tree ? &tree->file : nullptr; }

private:
  /// The module as a statement sees it, or with `orLater` as a function does,
  /// which may be compiled at any time after its definition.
  struct View : Resolver {
    View(SourceModule &module, Moment moment, bool orLater = false)
        : module(module), moment(moment), orLater(orLater) {}
    std::optional<Type> lookup(std::string_view name,
                               SourceRange use) override {
      return module.lookupAt(name, use, moment, orLater);
    }
    std::vector<std::string> names() const override { return module.names(); }

    SourceModule &module;
    Moment moment;
    bool orLater;
  };

  /// For an evaluation whose errors are dropped, and so need no suggestions.
  struct Glance : View {
    using View::View;
    std::vector<std::string> names() const override { return {}; }
  };

  std::optional<Type> lookupAt(std::string_view name, SourceRange use,
                               Moment moment, bool orLater);
  std::optional<Type> lookupWildcard(std::string_view name, SourceRange use);
  void refuseIfAssignedFromOutside(std::string_view name, SourceRange use);
  Type valueOf(Binding &binding, std::string_view name, SourceRange use);
  Type evaluate(const Binding &binding);
  Type evaluateAssigned(const ast::Expr &value, const Binding &binding);
  Type evaluateFunction(const ast::FunctionDef &definition);
  Type importModule(std::string_view dottedName, int level, SourceRange where);
  std::optional<Type> submodule(std::string_view name);
  Type keep(Function function);

  SourceModules &modules;
  std::unique_ptr<ast::Tree> tree;
  fs::path folder;
  bool isPackage;
  SourceModules::Overrides overrides;
  Bindings bindings;
  std::deque<Function> functions;
  std::deque<View> views;
  /// Names being looked up from outside, to end a circle of imports.
  std::set<std::string, std::less<>> pending;
};

} // namespace kjit::sema

[[noreturn]] static void refuseName(std::string_view name, SourceRange use,
                                    std::string_view problem,
                                    std::vector<Diagnostic::Note> notes) {
  // A kernel that is asked for by name has no use in the source.
  Diagnostic error = Diagnostic::error(
      "not-constant"_diag, use.file ? use.location() : notes.front().location,
      concat("'", name, "' ", problem,
             "; pass it as an argument, or set it "
             "with -D ",
             name, "=VALUE"));
  error.notes = std::move(notes);
  throw Error(std::move(error));
}

void SourceModule::scan() {
  if (!tree)
    return;
  auto decide = [&](const ast::Expr &test, Moment moment) {
    try {
      Glance view(*this, moment);
      return evaluateConstant(test, view).constantTruth();
    } catch (const Error &) {
      return std::optional<bool>();
    }
  };
  effort::limit([&] { bindings.scan(tree->body, decide); });
}

std::optional<Type> SourceModule::lookup(std::string_view name,
                                         SourceRange use) {
  if (!pending.emplace(name).second)
    return submodule(name);
  llvm::scope_exit done([&] { pending.erase(pending.find(name)); });
  std::optional<Type> value;
  effort::limit([&] { value = lookupAt(name, use, endOfModule, false); });
  return value ? value : submodule(name);
}

std::optional<Type> SourceModule::lookupAt(std::string_view name,
                                           SourceRange use, Moment moment,
                                           bool orLater) {
  if (auto found = overrides.find(name); found != overrides.end()) {
    View view(*this, moment, orLater);
    return evaluateConstant(*found->second->expression, view);
  }
  refuseIfAssignedFromOutside(name, use);
  std::vector<Binding *> candidates =
      bindings.candidates(name, moment, orLater);
  if (candidates.empty())
    return lookupWildcard(name, use);
  Type value = valueOf(*candidates.front(), name, use);
  for (Binding *other : candidates)
    if (valueOf(*other, name, use) != value)
      refuseName(
          name, use, "has more than one value as the program runs",
          {{candidates.front()->target->range.location(), "it is set here"},
           {other->target->range.location(), "and here"}});
  return value;
}

std::optional<Type> SourceModule::lookupWildcard(std::string_view name,
                                                 SourceRange use) {
  if (name.starts_with('_'))
    return std::nullopt;
  for (const ast::ImportFrom *from : llvm::reverse(bindings.wildcards())) {
    Type source = importModule(from->module, from->level, from->range);
    std::optional<Type> value = source.is(Kind::Module)
                                    ? source.module->lookup(name, use)
                                    : knownMember(source, name);
    if (value)
      return value;
  }
  return std::nullopt;
}

/// Catches `import settings; settings.SIZE = 8`.
void SourceModule::refuseIfAssignedFromOutside(std::string_view name,
                                               SourceRange use) {
  for (auto &[path, writer] : modules.modules) {
    if (writer.get() == this)
      continue;
    for (const ast::Attribute *store : writer->bindings.attributeStores()) {
      const auto *object = dyn_cast<ast::Name>(store->value);
      if (store->attr != name || !object)
        continue;
      for (Binding *binding : writer->bindings.candidates(object->id, 0, true))
        if (llvm::isa<ast::Alias>(binding->target) &&
            writer->valueOf(*binding, object->id, use).module == this)
          refuseName(name, use, "is changed from outside its module",
                     {{store->range.location(), "it is set here"}});
    }
  }
}

Type SourceModule::valueOf(Binding &binding, std::string_view name,
                           SourceRange use) {
  if (!binding.statement)
    refuseName(name, use, "is not known until the program runs",
               {{binding.target->range.location(), "it is set here"}});
  if (!binding.value && binding.failure.empty()) {
    try {
      binding.value = evaluate(binding);
      effort::spend(effort::toKeep(*binding.value), binding.target->range);
    } catch (const Error &error) {
      binding.failure = error.diagnostics();
    }
  }
  if (binding.value)
    return *binding.value;

  const Diagnostic &cause = binding.failure.front();
  if (cause.name.text != ("not-constant"_diag).text)
    throw Error(binding.failure);
  refuseName(
      name, use, "is not known until the program runs",
      cause.notes.empty()
          ? std::vector<Diagnostic::Note>{{cause.location, cause.message}}
          : cause.notes);
}

Type SourceModule::evaluate(const Binding &binding) {
  SourceRange where = binding.target->range;
  NestingGuard guard(where);
  View before(*this, binding.statement->range.begin);
  std::optional<Type> value =
      llvm::TypeSwitch<const ast::Stmt *, std::optional<Type>>(
          binding.statement)
          .Case<ast::Assign, ast::AnnAssign>([&](const auto *assign) {
            return evaluateAssigned(*assign->value, binding);
          })
          .Case([&](const ast::AugAssign *assign) {
            return python::binary(assign->op,
                                  evaluateConstant(*assign->target, before),
                                  evaluateConstant(*assign->value, before));
          })
          .Case([&](const ast::FunctionDef *definition) {
            return evaluateFunction(*definition);
          })
          .Case([&](const ast::ClassDef *definition) -> std::optional<Type> {
            for (const ast::Expr *base : definition->bases)
              if (evaluateConstant(*base, before).is(Kind::ExceptionClass))
                return Type::ofText(Kind::ExceptionClass,
                                    std::string(definition->name));
            if (std::optional<Type> type = evaluateClass(*definition, before))
              return type;
            throw Error("unsupported"_diag, where,
                        "a kernel can use no class but an exception, an Enum, "
                        "an IntEnum or a NamedTuple; use "
                        "tuples and module constants instead");
          })
          .Case([&](const ast::Import *) {
            const auto &alias = *llvm::cast<ast::Alias>(binding.target);
            return importModule(alias.asname.empty()
                                    ? alias.name.substr(0, alias.name.find('.'))
                                    : alias.name,
                                0, where);
          })
          .Case([&](const ast::ImportFrom *from) {
            return resolveMember(importModule(from->module, from->level, where),
                                 llvm::cast<ast::Alias>(binding.target)->name,
                                 where);
          });
  if (!value)
    throw Error("not-constant"_diag, where,
                "this cannot be evaluated without running the program");
  return *value;
}

Type SourceModule::evaluateAssigned(const ast::Expr &value,
                                    const Binding &binding) {
  View before(*this, binding.statement->range.begin);
  // In `a, b = 1, f()`, `a` does not depend on `f`.
  const ast::Expr *part = &value;
  llvm::ArrayRef unpacking(binding.unpacking);
  for (; !unpacking.empty(); unpacking = unpacking.drop_front()) {
    const auto *tuple = dyn_cast<ast::Tuple>(part);
    if (!tuple || tuple->elts.size() != unpacking.front().second)
      break;
    part = tuple->elts[unpacking.front().first];
  }

  std::optional<Function> function = decoratedByCall(*part, before);
  Type result =
      function ? keep(std::move(*function)) : evaluateConstant(*part, before);
  for (auto [index, length] : unpacking) {
    if (!result.is(Kind::Tuple) || result.items.size() != length)
      throw Error("not-constant"_diag, part->range,
                  concat("this is not a tuple of ", counted(length, "item")));
    result = Type(result.items[index]);
  }
  return result;
}

Type SourceModule::evaluateFunction(const ast::FunctionDef &definition) {
  Function function{
      .definition = &definition,
      .globals = &views.emplace_back(*this, definition.range.end, true),
      .atDefinition = &views.emplace_back(*this, definition.range.begin)};
  for (const ast::Expr *decorator : llvm::reverse(definition.decoratorList))
    function = decorate(function, *decorator, *function.atDefinition);
  return keep(std::move(function));
}

Type SourceModule::keep(Function function) {
  return {.kind = Kind::Function,
          .function = &functions.emplace_back(std::move(function))};
}

bool SourceModule::mayBeJitted(std::string_view name) {
  for (Binding *binding : bindings.candidates(name, endOfModule, false)) {
    if (!binding->statement)
      continue;
    Glance before(*this, binding->statement->range.begin);
    auto isJit = [&](const ast::Expr *expr) {
      return isCudaJit(*expr, before);
    };
    const auto *definition = dyn_cast<ast::FunctionDef>(binding->statement);
    const auto *assign = dyn_cast<ast::Assign>(binding->statement);
    if ((definition && llvm::any_of(definition->decoratorList, isJit)) ||
        (assign && llvm::isa<ast::Call>(assign->value) && isJit(assign->value)))
      return true;
  }
  return false;
}

static Type moduleValue(SourceModule *module, const fs::path &path) {
  return {.kind = Kind::Module, .text = path.filename(), .module = module};
}

std::optional<Type> SourceModule::submodule(std::string_view name) {
  SourceModule *module = isPackage ? modules.load(folder / name) : nullptr;
  return module ? std::optional(moduleValue(module, name)) : std::nullopt;
}

Type SourceModule::importModule(std::string_view dottedName, int level,
                                SourceRange where) {
  if (level == 0 && isKnownLibrary(dottedName.substr(0, dottedName.find('.'))))
    return libraryAt(dottedName);
  fs::path path = level ? folder : modules.root;
  for (int up = 1; up < level; ++up)
    path /= "..";
  for (llvm::StringRef part : llvm::split(dottedName, '.'))
    if (!part.empty())
      path /= part.str();
  if (SourceModule *module = modules.load(path))
    return moduleValue(module, path);
  if (level)
    throw Error("unknown-module"_diag, where,
                concat("there is no module at ", path.string()));
  return libraryAt(dottedName);
}

/// Two spellings of a path are one module.
static fs::path keyOf(const fs::path &path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path / ".", ignored), ignored);
}

SourceModules::SourceModules(std::unique_ptr<ast::Tree> mainTree,
                             Overrides overrides, bool importsFiles)
    : importsFiles(importsFiles) {
  fs::path path = mainTree->file.path();
  root = path.parent_path();
  auto &slot = modules[keyOf(path.replace_extension())];
  slot = std::make_unique<SourceModule>(*this, std::move(mainTree), root, false,
                                        std::move(overrides));
  main = slot.get();
  main->scan();
}

SourceModules::~SourceModules() = default;

SourceModule *SourceModules::load(const fs::path &path) {
  if (!importsFiles)
    return nullptr;
  fs::path key = keyOf(path);
  if (auto found = modules.find(key); found != modules.end())
    return found->second.get();

  std::error_code ignored;
  fs::path init = path / "__init__.py";
  fs::path file = fs::path(path).concat(".py");
  bool hasInit = fs::is_regular_file(init, ignored);
  std::unique_ptr<SourceModule> module;
  if (!hasInit && fs::is_regular_file(file, ignored))
    module = std::make_unique<SourceModule>(*this, ast::parseFile(file),
                                            path.parent_path(), false);
  else if (fs::is_directory(path / ".", ignored))
    module = std::make_unique<SourceModule>(
        *this, hasInit ? ast::parseFile(init) : nullptr, path, true);
  else
    return nullptr;
  SourceModule *loaded = (modules[key] = std::move(module)).get();
  loaded->scan();
  return loaded;
}

Resolver &SourceModules::globals() { return *main; }

std::vector<std::string> SourceModules::jittedNames() {
  std::vector<std::string> names = main->names();
  effort::limit([&] {
    llvm::erase_if(names, [&](const std::string &name) {
      return !main->mayBeJitted(name);
    });
  });
  return names;
}

std::vector<std::string> SourceModules::files() const {
  std::vector<std::string> paths;
  for (const auto &[key, module] : modules)
    if (const SourceFile *file = module->file())
      paths.push_back(file->path());
  return paths;
}
