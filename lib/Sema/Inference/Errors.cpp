// Collects errors, and goes on after each so that one run finds them all.

#include "Effort.h"
#include "Inference/FunctionTyper.h"
#include "kjit/Sema/Limits.h"

#include "llvm/ADT/STLExtras.h"

using namespace kjit;
using namespace kjit::sema;
using llvm::dyn_cast;
using llvm::isa;
using State = Variable::State;

bool Findings::hasErrors() const {
  return llvm::any_of(diagnostics, [](const Diagnostic &diagnostic) {
    return diagnostic.severity == Severity::Error;
  });
}

static bool isSamePlace(const Location &a, const Location &b) {
  return a.line == b.line && a.column == b.column && a.file == b.file;
}

static bool repeats(const Diagnostic &a, const Diagnostic &b) {
  if (a.message != b.message)
    return false;
  // Two assignments that disagree are one fault, however often they are read.
  if (a.name.text == "type-conflict" && a.notes.size() > 1 &&
      b.notes.size() > 1 &&
      isSamePlace(a.notes[0].location, b.notes[0].location) &&
      isSamePlace(a.notes[1].location, b.notes[1].location))
    return true;
  return isSamePlace(a.location, b.location);
}

void Findings::report(Diagnostic diagnostic) {
  size_t numAlike = std::ranges::count(diagnostics, diagnostic.severity,
                                       &Diagnostic::severity);
  if (numAlike < limits::diagnostics && llvm::none_of(
                                            diagnostics,
                                            [&](const Diagnostic &earlier) {
                                              return repeats(earlier,
                                                             diagnostic);
                                            }))
    diagnostics.push_back(std::move(diagnostic));
}

bool FunctionTyper::attempt(const ast::Node &binder,
                            llvm::function_ref<void()> work) {
  try {
    untilPathEnds(work);
    return true;
  } catch (const Error &error) {
    for (const Diagnostic &diagnostic : error.diagnostics())
      findings.report(diagnostic);
  } catch (const AlreadyReported &) {
    assert(findings.hasErrors());
  }
  effort::spend(effort::toFail, binder.range);
  flow.recover(slots.size());
  for (size_t slot : slotsBoundIn(binder))
    flow.variables[slot] = flow.keep({.state = State::Poisoned});
  return false;
}

/// The `a` of `a.b.c`, if that is all there is to `node`.
static const ast::Name *rootOf(const ast::Node &node) {
  const ast::Node *part = &node;
  while (const auto *attribute = dyn_cast<ast::Attribute>(part)) {
    if (attribute->ctx != ast::ExprContext::Load)
      return nullptr;
    part = attribute->value;
  }
  const auto *name = dyn_cast<ast::Name>(part);
  return name && name->ctx == ast::ExprContext::Load ? name : nullptr;
}

void FunctionTyper::checkSpelling(const ast::Node &node) {
  // What a constant may rule out is never resolved, and an inner scope has
  // names of its own.
  if (const auto *junction = dyn_cast<ast::BoolOp>(&node))
    return checkSpelling(*junction->values.front());
  if (const auto *choice = dyn_cast<ast::IfExp>(&node))
    return checkSpelling(*choice->test);
  if (const auto *chain = dyn_cast<ast::Compare>(&node)) {
    checkSpelling(*chain->left);
    return checkSpelling(*chain->comparators.front());
  }
  const ast::Name *root = rootOf(node);
  if (!root) {
    if (isa<ast::Assign, ast::AugAssign, ast::Return, ast::ExprStmt, ast::Call,
            ast::Keyword, ast::BinOp, ast::UnaryOp, ast::Subscript, ast::Slice,
            ast::Tuple, ast::Attribute>(node))
      ast::forEachChild(node,
                        [&](const ast::Node &child) { checkSpelling(child); });
    return;
  }
  if (auto slot = slots.find(root->id); slot != slots.end()) {
    const Variable *variable = flow.variables[slot->second];
    if (!variable || variable->state != State::Bound)
      return;
  }
  try {
    untilPathEnds([&] { evaluateOrNone(llvm::cast<ast::Expr>(node)); });
  } catch (const Error &error) {
    effort::spend(effort::toFail, node.range);
    const Diagnostic &first = error.diagnostics().front();
    if (llvm::is_contained(
            {"unknown-name", "unknown-attribute", "unsupported-function"},
            first.name.text))
      findings.report(first);
  } catch (const AlreadyReported &) {
    assert(findings.hasErrors());
  }
  flow.recover(slots.size());
}
