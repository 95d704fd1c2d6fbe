// A function's entry, its variables and its result.

#include "Inference/FunctionTyper.h"
#include "Inference/LocalLifetimes.h"
#include "Names/Scopes.h"
#include "Values/Iteration.h"

#include "llvm/ADT/STLExtras.h"

using namespace kjit;
using namespace kjit::sema;
using State = Variable::State;

FunctionTyper::FunctionTyper(Specializer &specializer, Instance &instance)
    : Builder(*instance.code), specializer(specializer), instance(instance),
      findings(instance.findings) {
  where = function.where;
  checksDivision = function.options.debug;
}

void FunctionTyper::run() {
  declareLocals();
  typeBody(instance.function->definition->body);
  where = function.where;
  attempt(*instance.function->definition->args, [&] {
    finish();
    if (!findings.hasErrors())
      checkLocalLifetimes(function);
  });
}

void FunctionTyper::declareLocals() {
  std::vector<Parameter> parameters = parametersOf(*instance.function);
  for (const Parameter &parameter : parameters)
    slots.emplace(parameter.name, slots.size());
  for (const ast::Stmt *statement : instance.function->definition->body)
    forEachBoundName(*statement, [&](std::string_view name, const ast::Node &) {
      slots.emplace(name, slots.size());
    });
  flow.variables.resize(slots.size());

  block = newBlock();
  for (auto [slot, type] : llvm::enumerate(instance.parameters))
    flow.variables[slot] =
        flow.keep({.value = addArguments(block, type), .assignedAt = where});
}

void FunctionTyper::finish() {
  if (flow.isReachable())
    returnValue({});
  if (returns.empty())
    return;
  Value result = resumeWithValue(std::move(returns), "the result");
  // A caller from outside cannot know a constant.
  if (function.linkage != Linkage::Internal)
    result = convert(result, result.type.withoutConstants());
  instance.result = result.type;
  for (code::Register passed : result.registers)
    function.results.push_back(function.registers[passed]);
  emit(code::Return{}, result.registers.empty() ? Value() : result);
}

static std::vector<Diagnostic::Note> describeSources(const Variable &variable) {
  std::vector<Diagnostic::Note> notes;
  notes.reserve(variable.disagreement.size());
  for (const Variable::Source &source : variable.disagreement)
    notes.push_back(
        {source.where.location(), concat("it is ", source.type, " here")});
  return notes;
}

Value FunctionTyper::readSlot(const Variable &variable,
                              std::string_view subject) {
  if (variable.state == State::Poisoned)
    throw AlreadyReported();
  if (variable.disagreement.empty())
    return variable.value;

  const Variable::Source &first = variable.disagreement[0];
  const Variable::Source &second = variable.disagreement[1];
  if (variable.state == State::Conflicted)
    throw Error(
        Diagnostic{Severity::Error, "type-conflict"_diag, where.location(),
                   concat(subject, " is ", first.type, " on one path and ",
                          second.type, " on another; give it one type"),
                   describeSources(variable)});
  findings.report(
      {Severity::Warning, "mixed-signs"_diag, second.where.location(),
       concat(subject, " is signed on one path and uint64 on another, "
                       "so it becomes float64 and may lose digits; cast one"),
       describeSources(variable)});
  return variable.value;
}

Value FunctionTyper::readVariable(const ast::Name &name) {
  const Variable *variable = flow.variables[slots.find(name.id)->second];
  if (!variable)
    fail("unbound-variable"_diag, "'", name.id,
         "' is read before any assignment to it can have run");
  return readSlot(*variable, concat("'", name.id, "'"));
}

static bool holdsIterator(const Type &type) {
  return isIterator(type) || llvm::any_of(type.items, holdsIterator);
}

void FunctionTyper::writeVariable(std::string_view name, Value value,
                                  SourceRange at) {
  // A second loop over it would have to go on where the first stopped.
  if (holdsIterator(value.type))
    fail("unsupported"_diag, "an iterator cannot be kept in a variable; write "
                             "it in the 'for' statement");
  flow.variables[slots.find(name)->second] =
      flow.keep({.value = std::move(value), .assignedAt = at});
}

std::vector<size_t> FunctionTyper::slotsBoundIn(const ast::Node &node) const {
  std::set<size_t> bound;
  forEachBoundName(node, [&](std::string_view name, const ast::Node &) {
    if (auto found = slots.find(name); found != slots.end())
      bound.insert(found->second);
  });
  return {bound.begin(), bound.end()};
}

bool FunctionTyper::attempt(const ast::Node &binder,
                            llvm::function_ref<void()> work) {
  try {
    work();
    return true;
  } catch (const Error &error) {
    for (const Diagnostic &diagnostic : error.diagnostics())
      findings.report(diagnostic);
  } catch (const AlreadyReported &) {
    assert(findings.hasErrors());
  }
  flow.recover(slots.size());
  for (size_t slot : slotsBoundIn(binder))
    flow.variables[slot] = flow.keep({.state = State::Poisoned});
  return false;
}

Paths FunctionTyper::suspendWith(const Value &value) {
  Paths paths = flow.suspend();
  for (Path &path : paths)
    path.variables.push_back(flow.keep({.value = value, .assignedAt = where}));
  return paths;
}

Value FunctionTyper::resumeWithValue(Paths paths, std::string_view subject) {
  flow.resume(std::move(paths));
  const Variable *result = flow.variables.back();
  flow.variables.pop_back();
  return readSlot(*result, subject);
}

Value FunctionTyper::callPrelude(std::string_view name, Values arguments) {
  // The weakness of the arguments would only multiply the instances.
  for (Value &argument : arguments)
    argument.type.weak = false;
  return specializer.call(*this, findings, specializer.prelude->function(name),
                          {std::move(arguments)});
}

std::string FunctionTyper::reserveShared(int64_t bytes) {
  std::string name = specializer.sharedBufferName(instance, where);
  findings.sharedBuffers[name] = bytes;
  return name;
}

void FunctionTyper::reserveLocal(int64_t bytes) {
  findings.localBytes += bytes;
}
