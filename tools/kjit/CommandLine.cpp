#include "CommandLine.h"

#include "Compile.h"
#include "Doctor.h"
#include "Options.h"

using namespace kjit;
using namespace kjit::command;

constexpr const char *overview = R"(Examples:
  kjit compile kernels.py --kernel scale --sig 'void(float32[::1], float32)'
  kjit run kernels.py --kernel scale --grid 4 --block 256 inout:x.npy 2.5
  kjit run --help
  kjit doctor

Exit status:
  0  success
  1  an error in the kernel, its inputs or the environment
  2  a wrong command line)";

constexpr const char *compileHelp = R"(Examples:
  Print the PTX of every kernel that declares its signature:
    kjit compile kernels.py
  Compile one kernel at a signature of your choice:
    kjit compile kernels.py --kernel scale --sig 'void(float32[::1], float32)'
  Make PTX for another machine, and see why it gets its version:
    kjit compile kernels.py --arch sm_80 --driver-version 12.2 --verbose
  Make a cubin, with a module constant changed:
    kjit compile kernels.py -D TILE=16 --emit cubin --arch sm_90 -o k.cubin
  Make a fatbin for two architectures, with CUDA C++ linked in:
    kjit compile kernels.py --link lib.cu --arch sm_80,sm_90a -o k.fatbin)";

constexpr const char *runHelp = R"(Each ARG is one of:
  in:x.npy                an array from a file, which stays as it is
  inout:x.npy             an array from a file, written back after the run
  out:y.npy:float32[4,5]  an array that starts as zeros, written after the run
  float32:2.5             a scalar of that type
  -3  2.5  1+2j  True     an int64, a float64, a complex128, a bool

Examples:
  kjit run kernels.py --kernel saxpy --grid 4 --block 256 \
      float32:2.5 in:x.npy in:y.npy 'out:z.npy:float32[1000]'
  kjit run kernels.py --kernel blur --grid 8,8 --block 16,16 \
      --device cpu --stats inout:image.npy 3)";

static Emit parseEmit(const std::string &text) {
  static const std::map<std::string, Emit> kinds{
      {"ast", Emit::Ast},      {"mlir", Emit::Mlir},   {"llvm", Emit::Llvm},
      {"ptx", Emit::Ptx},      {"cubin", Emit::Cubin}, {"fatbin", Emit::Fatbin},
      {"header", Emit::Header}};
  if (auto kind = kinds.find(text); kind != kinds.end())
    return kind->second;
  throw UsageError(concat(
      "'", text, "' is not ast, mlir, llvm, ptx, cubin, fatbin or header"));
}

static Arch parseArchOption(const std::string &text) {
  try {
    return parseArch(text);
  } catch (const Error &error) {
    throw UsageError("--arch: " + error.diagnostics().front().message);
  }
}

static void addCompile(CLI::App &parent, CompileCommand &command) {
  CLI::App &app = *parent.add_subcommand("compile", "Compile kernels to PTX");
  addInputOptions(app, command.input);
  addTextOption(app, "--kernel", "NAME", command.kernel,
                "The kernel (default: all that declare a signature)");
  addTextOption(app, "--sig", "SIG", command.signature,
                "Its signature (default: those that it declares)");
  addTextOption(app, "-o", "OUT", command.output,
                "The file to write (default: standard output)");
  addTextOption(app, "--depfile", "FILE", command.depfile,
                "List the files that OUT depends on, as Make reads them")
      ->needs("-o");
  addOption(app, "--emit", "KIND", command.emit, parseEmit,
            "ast, mlir, llvm, ptx, cubin, fatbin or header (default: ptx)");
  addListOption(app, "--arch", "sm_90", command.archs, parseArchOption,
                "The GPU architecture to compile for; several give a fatbin")
      ->allow_extra_args(false)
      ->delimiter(',');
  addOption(app, "--driver-version", "12.0", command.target.driver,
            parseCudaVersion,
            "The CUDA release of the driver that will load it");
  addTextOption(app, "--ptxas", "PATH", command.target.ptxas,
                "The ptxas that will assemble it");
  addOption(app, "--ptx-version", "8.0", command.target.version,
            parsePtxVersion, "The PTX version to write");
  addListOption(app, "--assume", "FACT", command.assumptions, std::identity(),
                "Show the variant for a launch with these facts")
      ->allow_extra_args(false)
      ->delimiter(',');
  app.add_flag("--remarks", command.remarks,
               "Say what became of each array, and why; with --assume, of the "
               "whole variant");
  app.add_flag("--verbose", command.verbose, "Say what the target is, and why");
  app.footer(compileHelp);
  app.callback([&command] { compile(command); });
}

static void addRun(CLI::App &parent, RunCommand &command) {
  CLI::App &app = *parent.add_subcommand("run", "Run a kernel on .npy files");
  addLaunchOptions(app, command);
  addOption(app, "--device", "DEVICE", command.device, parseDeviceRequest,
            "auto, cuda or cpu (default: KJIT_DEVICE, or auto)");
  app.add_flag("--stats", command.stats, "Print the allocation counts");
  app.add_flag("--explain", command.explain,
               "Run nothing, but say what kjit does for this launch and what "
               "holds it back")
      ->excludes("--stats");
  app.add_flag("--verbose", command.verbose, "Say what the target is, and why");
  app.footer(runHelp);
  app.callback([&command] { (command.explain ? explain : run)(command); });
}

static void addDoctor(CLI::App &parent, bool &wantsJson) {
  CLI::App &app = *parent.add_subcommand(
      "doctor", "Show the driver, the GPUs and the toolkit, and try a kernel");
  app.add_flag("--json", wantsJson, "Print one JSON object");
  app.callback([&wantsJson] { doctor(wantsJson); });
}

int command::runCommandLine(int argc, char **argv) {
  return exitStatusOf([&] {
    CLI::App app("Compiles and runs GPU kernels written for numba.cuda.",
                 "kjit");
    app.set_version_flag("--version", "kjit " KJIT_VERSION,
                         "Print the version");
    CompileCommand compileCommand;
    RunCommand runCommand;
    bool wantsJson = false;
    addCompile(app, compileCommand);
    addRun(app, runCommand);
    addDoctor(app, wantsJson);
    app.footer(overview);
    dispatch(app, argc, argv);
  });
}
