#include "Compile.h"

#include "Console.h"
#include "kjit/Cuda/Ptxas.h"
#include "kjit/Cuda/Toolkit.h"
#include "kjit/Host/OutputFiles.h"
#include "kjit/Support/Text.h"

#include <unistd.h>

using namespace kjit;
using namespace kjit::command;

/// The kernels that the command is about. There is at least one.
static std::vector<std::string> kernelsOf(const CompileCommand &command,
                                          const Program &program) {
  if (command.kernel)
    return {*command.kernel};
  std::vector<std::string> names = program.kernelNames();
  Location file{command.input.path};
  if (names.empty())
    throw Error("no-kernel"_diag, file,
                "the file has no kernel, which is a function under @cuda.jit "
                "that returns no value");
  if (command.signature && names.size() > 1)
    throw Error("ambiguous-kernel"_diag, file,
                concat("--sig is for one kernel; pass --kernel with one of: ",
                       join(names)));
  return names;
}

static std::vector<KernelRequest> requestsOf(const CompileCommand &command,
                                             const Program &program) {
  std::vector<std::string> names = kernelsOf(command, program);
  if (command.signature)
    return {{names.front(), parseSignature(*command.signature)}};

  std::vector<KernelRequest> requests;
  for (const std::string &name : names) {
    std::vector<Signature> signatures = program.declaredSignatures(name);
    if (signatures.empty() && command.verbose)
      printNote(concat("'", name, "' declares no signature, and is left out"));
    for (Signature &signature : signatures)
      requests.push_back({name, std::move(signature)});
  }
  if (!requests.empty())
    return requests;

  const char *example = "--sig 'void(float32[::1], int64)'";
  if (names.size() == 1)
    throw Error("missing-signature"_diag, program.locationOf(names.front()),
                concat("'", names.front(),
                       "' declares no signature; pass its own, as in ",
                       example));
  throw Error("missing-signature"_diag, Location{command.input.path},
              concat("no kernel declares a signature; pass --kernel with one "
                     "of: ",
                     join(names), "; and its signature, as in ", example));
}

static std::string generate(const CompileCommand &command) {
  if (command.emit == Emit::Ast)
    return dumpSyntaxTree(command.input.path);

  Program program = command.input.load();
  Specialization specialization =
      command.input.specialize(program, requestsOf(command, program));
  if (command.remarks)
    printWarnings(specialization.remarks());
  if (command.emit == Emit::Mlir)
    return specialization.emitMLIR();

  auto [target, reasons, route, machine] =
      cuda::chooseTargetForFile(command.target);
  if (command.verbose)
    printTarget(target, reasons);
  if (command.emit == Emit::Llvm)
    return specialization.emitLLVM(target);

  std::string ptx = specialization.compile(target).code;
  if (command.emit == Emit::Ptx)
    return ptx;
  const std::optional<std::string> &ptxas = command.target.ptxas;
  return cuda::assemble(ptxas ? *ptxas : cuda::findPtxas(), ptx, target.arch);
}

void command::compile(const CompileCommand &command) {
  bool isText = command.emit != Emit::Cubin;
  if (command.output)
    command.input.checkOutputs({&*command.output, 1});
  else if (!isText && isatty(STDOUT_FILENO))
    throw UsageError("a cubin is not text; pass -o, or redirect the output");

  std::string result = generate(command);
  if (isText && !result.ends_with('\n'))
    result += '\n';
  if (command.output)
    writeFiles(std::array{OutputFile{*command.output, std::move(result)}});
  else
    print(result);
}
