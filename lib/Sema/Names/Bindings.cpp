#include "Names/Bindings.h"

#include "Constants/Libraries.h"
#include "Effort.h"
#include "Names/Members.h"
#include "Names/Scopes.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/TypeSwitch.h"

#include <set>

using namespace kjit;
using namespace kjit::sema;
using llvm::dyn_cast;
using llvm::isa;

static bool isWildcard(const ast::ImportFrom &from) {
  return from.names.front()->name == "*";
}

/// Whether a `try` body cannot raise: it imports libraries that a kernel needs
/// in any case, and sets flags.
static bool surelySucceeds(ast::Body body) {
  auto isKnown = [](std::string_view path) {
    return isKnownLibrary(path.substr(0, path.find('.')));
  };
  // Programs try a name of NumPy or math to learn which version they have.
  auto hasAll = [](const ast::ImportFrom &from) {
    return from.module.starts_with("numba") ||
           from.module.starts_with("kjit") || isWildcard(from) ||
           llvm::all_of(from.names, [&](const ast::Alias *alias) {
             return knownMember(libraryAt(from.module), alias->name)
                 .has_value();
           });
  };
  return llvm::all_of(body, [&](const ast::Stmt *statement) {
    if (const auto *from = dyn_cast<ast::ImportFrom>(statement))
      return from->level == 0 && isKnown(from->module) && hasAll(*from);
    if (const auto *plain = dyn_cast<ast::Import>(statement))
      return llvm::all_of(plain->names, [&](const ast::Alias *alias) {
        return isKnown(alias->name);
      });
    const auto *assign = dyn_cast<ast::Assign>(statement);
    return assign && isa<ast::Constant>(assign->value);
  });
}

class Bindings::Scanner {
public:
  Scanner(Bindings &bindings, Decide decide)
      : bindings(bindings), decide(decide) {}

  void scan(ast::Body body, Moment sureUntil) {
    for (const ast::Stmt *statement : body)
      scan(*statement, sureUntil);
  }

  /// Finds the globals that functions and classes assign.
  void scanRemoteWrites(const ast::Node &node) {
    if (isa<ast::Expr>(node))
      return;
    if (isa<ast::FunctionDef, ast::AsyncFunctionDef, ast::ClassDef>(node))
      scanGlobalStatements(node);
    ast::forEachChild(node,
                      [&](const ast::Node &child) { scanRemoteWrites(child); });
  }

private:
  void scanGlobalStatements(const ast::Node &scope) {
    std::set<std::string_view> globals;
    ast::forEachChild(scope, [&](const ast::Node &child) {
      walkScope(child, [&](const ast::Node &node) {
        if (const auto *global = dyn_cast<ast::Global>(&node))
          globals.insert(global->names.begin(), global->names.end());
      });
      if (globals.empty())
        return;
      // The function may run at any time, so nothing ever replaces this.
      forEachBoundName(child, [&](std::string_view name, const ast::Node &at) {
        if (globals.contains(name))
          bindUnknown(name, at, scope.range.begin);
      });
    });
  }

  void scanConditional(ast::Body body) {
    if (!body.empty())
      scan(body, body.back()->range.end);
  }

  void bindUnknown(std::string_view name, const ast::Node &at, Moment start) {
    bindings.byName[name].push_back(
        {.target = &at, .start = start, .sureUntil = 0});
  }

  void bindUnknown(const ast::Node &node) {
    forEachBoundName(node, [&](std::string_view name, const ast::Node &at) {
      if (name != "*")
        bindUnknown(name, at, node.range.begin);
    });
    if (!isa<ast::Stmt>(node))
      return;
    walkScope(node, [&](const ast::Node &inner) {
      const auto *from = dyn_cast<ast::ImportFrom>(&inner);
      if (from && isWildcard(*from))
        bindings.wildcardImports.push_back(
            {.statement = from, .start = node.range.begin + 1, .sureUntil = 0});
    });
  }

  void bind(std::string_view name, const ast::Node &target, Binding binding) {
    binding.target = &target;
    bindings.byName[name].push_back(std::move(binding));
  }

  void bindTarget(const ast::Expr &target, const Binding &binding) {
    const auto *tuple = dyn_cast<ast::Tuple>(&target);
    if (const auto *name = dyn_cast<ast::Name>(&target)) {
      bind(name->id, target, binding);
    } else if (tuple &&
               llvm::none_of(tuple->elts, llvm::IsaPred<ast::Starred>)) {
      for (auto [index, item] : llvm::enumerate(tuple->elts)) {
        Binding part = binding;
        part.unpacking.emplace_back(index, tuple->elts.size());
        bindTarget(*item, part);
      }
    } else {
      bindUnknown(target);
    }
  }

  void scan(const ast::Stmt &statement, Moment sureUntil) {
    Binding binding{.statement = &statement,
                    .start = statement.range.end,
                    .sureUntil = sureUntil};
    auto bindAliases = [&](ast::Nodes<ast::Alias> aliases) {
      for (const ast::Alias *alias : aliases)
        bind(nameBoundBy(*alias), *alias, binding);
    };
    llvm::TypeSwitch<const ast::Stmt *>(&statement)
        .Case([&](const ast::Assign *assign) {
          bindUnknown(*assign->value);
          for (const ast::Expr *target : assign->targets)
            bindTarget(*target, binding);
        })
        .Case<ast::AnnAssign, ast::AugAssign>([&](const auto *assign) {
          if (!assign->value)
            return;
          bindUnknown(*assign->value);
          bindTarget(*assign->target, binding);
        })
        .Case<ast::FunctionDef, ast::ClassDef>([&](const auto *named) {
          // A default may hold a ':='.
          forEachBoundName(*named,
                           [&](std::string_view name, const ast::Node &at) {
                             if (&at != named)
                               bindUnknown(name, at, named->range.begin);
                           });
          bind(named->name, *named, binding);
        })
        .Case([&](const ast::Import *plain) { bindAliases(plain->names); })
        .Case([&](const ast::ImportFrom *from) {
          if (isWildcard(*from))
            bindings.wildcardImports.push_back(binding);
          else
            bindAliases(from->names);
        })
        .Case([&](const ast::If *branch) {
          bindUnknown(*branch->test);
          if (auto truth = decide(*branch->test, branch->range.begin))
            return scan(*truth ? branch->body : branch->orelse, sureUntil);
          scanConditional(branch->body);
          scanConditional(branch->orelse);
        })
        .Case([&](const ast::Try *attempt) { scanTry(*attempt, sureUntil); })
        .Case([&](const ast::With *with) {
          for (const ast::WithItem *item : with->items)
            bindUnknown(*item);
          scanConditional(with->body);
        })
        .Default([&](const ast::Stmt *other) { bindUnknown(*other); });
  }

  void scanTry(const ast::Try &attempt, Moment sureUntil) {
    if (surelySucceeds(attempt.body)) {
      scan(attempt.body, sureUntil);
      scan(attempt.orelse, sureUntil);
    } else {
      scanConditional(attempt.body);
      for (const ast::ExceptHandler *handler : attempt.handlers) {
        if (!handler->name.empty())
          bindUnknown(handler->name, *handler, handler->range.begin);
        scanConditional(handler->body);
      }
      scanConditional(attempt.orelse);
    }
    scan(attempt.finalbody, sureUntil);
  }

  Bindings &bindings;
  Decide decide;
};

void Bindings::scan(ast::Body module, Decide decide) {
  Scanner scanner(*this, decide);
  for (const ast::Stmt *statement : module)
    scanner.scanRemoteWrites(*statement);
  scanner.scan(module, endOfModule);
}

std::vector<Binding *> Bindings::candidates(std::string_view name,
                                            Moment moment, bool orLater) {
  auto found = byName.find(name);
  if (found == byName.end())
    return {};
  effort::spend(effort::toScan(found->second.size()),
                found->second.back().target->range);
  std::vector<Binding *> live;
  for (Binding &binding : found->second) {
    bool hasRun = binding.start <= moment;
    if (binding.hasSurelyRun(moment)) {
      effort::spend(effort::toScan(live.size()), binding.target->range);
      llvm::erase_if(live, [](Binding *earlier) { return earlier->statement; });
    }
    if (hasRun || orLater)
      live.push_back(&binding);
  }
  return live;
}

std::vector<std::string> Bindings::names() const {
  std::vector<std::pair<Moment, std::string_view>> sorted;
  sorted.reserve(byName.size());
  for (const auto &[name, list] : byName)
    sorted.emplace_back(list.back().start, name);
  llvm::sort(sorted);
  auto names = llvm::make_second_range(sorted);
  return {names.begin(), names.end()};
}
