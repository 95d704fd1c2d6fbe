#include "Names/Bindings.h"

#include "Effort.h"
#include "Names/Libraries.h"
#include "Names/Scopes.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/TypeSwitch.h"

#include <set>

using namespace kjit;
using namespace kjit::sema;
using llvm::dyn_cast;
using llvm::isa;

/// Whether a `try` body cannot raise: it imports libraries that a kernel needs
/// in any case, and sets flags.
static bool surelySucceeds(ast::Body body) {
  auto isKnown = [](std::string_view path) {
    return isKnownLibrary(path.substr(0, path.find('.')));
  };
  return llvm::all_of(body, [&](const ast::Stmt *statement) {
    if (const auto *from = dyn_cast<ast::ImportFrom>(statement))
      return from->level == 0 && isKnown(from->module);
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

  /// Finds what functions and classes do to the module from afar.
  void scanRemoteWrites(const ast::Node &node) {
    const auto *attribute = dyn_cast<ast::Attribute>(&node);
    if (attribute && attribute->ctx != ast::ExprContext::Load)
      bindings.storedAttributes.push_back(attribute);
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
          bindings.byName[name].push_back(
              {.target = &at, .start = scope.range.begin, .sureUntil = 0});
      });
    });
  }

  void scanConditional(ast::Body body) {
    if (!body.empty())
      scan(body, body.back()->range.end);
  }

  void bindUnknown(const ast::Node &node) {
    forEachBoundName(node, [&](std::string_view name, const ast::Node &at) {
      bindings.byName[name].push_back(
          {.target = &at, .start = node.range.begin, .sureUntil = 0});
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
        .Case<ast::FunctionDef, ast::ClassDef>(
            [&](const auto *named) { bind(named->name, *named, binding); })
        .Case([&](const ast::Import *plain) { bindAliases(plain->names); })
        .Case([&](const ast::ImportFrom *from) {
          if (from->names.front()->name == "*")
            bindings.wildcardImports.push_back(from);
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
      for (const ast::ExceptHandler *handler : attempt.handlers)
        scanConditional(handler->body);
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
    if (hasRun && moment <= binding.sureUntil) {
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
