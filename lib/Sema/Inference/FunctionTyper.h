#ifndef KJIT_LIB_SEMA_INFERENCE_FUNCTIONTYPER_H
#define KJIT_LIB_SEMA_INFERENCE_FUNCTIONTYPER_H

#include "Inference/Flow.h"
#include "Inference/Specializer.h"

namespace kjit::sema {

class Iteration;

/// Types one instance and emits its code, in one walk over the syntax tree.
/// A branch that a constant rules out is not looked at. A loop is walked again
/// until the types at its head stop widening.
class FunctionTyper final : public Builder {
public:
  FunctionTyper(Specializer &specializer, Instance &instance);

  void run();

  Value callPrelude(std::string_view name, Values arguments) override;
  std::string reserveShared(int64_t bytes) override;
  void reserveLocal(int64_t bytes) override;
  void report(Diagnostic diagnostic) override {
    findings.report(std::move(diagnostic));
  }

private:
  /// Where the jumps out of a loop's body gather.
  struct LoopExits {
    Paths breaks;
    Paths continues;
  };

  // Variables.cpp
  void declareLocals();
  Value readVariable(const ast::Name &name);
  Value readSlot(const Variable &variable, std::string_view subject);
  void writeVariable(std::string_view name, Value value, SourceRange at);
  std::vector<size_t> slotsBoundIn(const ast::Node &node) const;
  /// Runs `work`. If that has an error, records it, poisons the variables that
  /// `binder` binds, and returns false.
  bool attempt(const ast::Node &binder, llvm::function_ref<void()> work);
  /// Leaves the current path with `value` in the extra slot.
  Paths suspendWith(const Value &value);
  Value resumeWithValue(Paths paths, std::string_view subject);
  void finish();

  // Statements.cpp
  void typeBody(ast::Body body);
  void typeStatement(const ast::Stmt &statement);
  void visit(const ast::Assign &assign);
  void visit(const ast::AnnAssign &assign);
  void visit(const ast::AugAssign &assign);
  void visit(const ast::Return &exit);
  void visit(const ast::If &branch);
  void visit(const ast::Raise &statement);
  void visit(const ast::Assert &statement);
  void visit(const ast::Delete &statement);
  void assignTo(const ast::Expr &target, const Value &value);
  void returnValue(Value value);
  void appendMessage(Message &message, const ast::Expr &expr);
  /// Like `branchOn`, but after an error it goes on down both sides.
  std::pair<Paths, Paths> branchOnTest(const ast::Expr &test);

  // Loops.cpp
  void visit(const ast::While &loop);
  void visit(const ast::For &loop);
  void leaveLoop(const ast::Stmt &jump);
  /// `enter` runs at the head, given the counter, and returns the paths that
  /// end the loop; the current path goes on into the body.
  void typeLoop(const ast::Stmt &loop, ast::Body body, ast::Body orelse,
                Iteration *iteration,
                llvm::function_ref<Paths(const Value &)> enter);

  // Expressions.cpp
  Value evaluate(const ast::Expr &expr);
  Values evaluateAll(ast::Exprs exprs);
  /// A global as a value. Reads a property, and refuses what exists only at
  /// module level.
  Value admit(Type type);
  Value visit(const ast::Name &name);
  Value visit(const ast::Attribute &attribute);
  Value visit(const ast::Subscript &subscript);
  Value visit(const ast::Slice &slice);
  Value visit(const ast::Tuple &node);
  Value visit(const ast::UnaryOp &node);
  Value visit(const ast::BinOp &node);
  Value visit(const ast::BoolOp &node);
  Value visit(const ast::Compare &node);
  Value visit(const ast::IfExp &node);
  Value visit(const ast::NamedExpr &node);
  Value visit(const ast::Call &node);
  Value callValue(const Value &callee, Arguments arguments);
  /// The paths on which `test` holds, and those on which it does not.
  std::pair<Paths, Paths> branchOn(const ast::Expr &test);
  std::pair<Paths, Paths> branchOnChain(const ast::Compare &chain);
  [[noreturn]] void refuseConstruct(const ast::Node &node);

  Specializer &specializer;
  Instance &instance;
  Findings &findings;
  Flow flow{*this};
  std::map<std::string, size_t, std::less<>> slots;
  Paths returns;
  LoopExits *innermostLoop = nullptr;
  /// The types at each loop's head when it was last walked. Starting from them
  /// keeps nested loops from taking exponential time.
  std::map<const ast::Stmt *, std::vector<std::optional<Variable>>> loopHeads;
};

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_INFERENCE_FUNCTIONTYPER_H
