#include "kjit/Cuda/Ptxas.h"

#include "kjit/Cuda/Toolkit.h"
#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

#include <deque>
#include <fstream>

using namespace kjit;

namespace {
/// A file in the temporary folder, removed with this object.
class TemporaryFile {
public:
  explicit TemporaryFile(llvm::StringRef suffix) {
    if (auto error = llvm::sys::fs::createTemporaryFile("kjit", suffix, name))
      fail(error.message());
  }
  TemporaryFile(const TemporaryFile &) = delete;
  ~TemporaryFile() { std::remove(name.c_str()); }

  std::string path() const { return name.str().str(); }

  void write(std::string_view contents) const {
    std::ofstream out(path(), std::ios::binary);
    if (!(out << contents << std::flush))
      fail(std::generic_category().message(errno));
  }

  std::string read() const {
    std::ifstream in(path(), std::ios::binary);
    return concat(in.rdbuf());
  }

private:
  [[noreturn]] static void fail(const std::string &cause) {
    throw Error("ptxas-failed"_diag,
                concat("cannot write a temporary file for ptxas: ", cause,
                       "; set TMPDIR to a folder with room"));
  }

  llvm::SmallString<128> name;
};
} // namespace

/// Runs `ptxas`, or a tool beside it, and gives all that it printed.
static std::string run(const std::string &ptxas,
                       const std::vector<std::string> &arguments) {
  // As in a shell, a bare name is looked up on the PATH.
  llvm::ErrorOr<std::string> program =
      ptxas.empty() ? ptxas : llvm::sys::findProgramByName(ptxas);
  if (!program || !llvm::sys::fs::can_execute(*program))
    throw Error("ptxas-failed"_diag,
                concat("cannot run '", ptxas, "': there is no such program"));

  std::vector<llvm::StringRef> command{*program};
  command.insert(command.end(), arguments.begin(), arguments.end());
  TemporaryFile log("log");
  std::string logPath = log.path();
  std::string cause;
  int status = llvm::sys::ExecuteAndWait(
      *program, command, /*Env=*/std::nullopt,
      /*Redirects=*/{llvm::StringRef(), logPath, logPath},
      /*SecondsToWait=*/0, /*MemoryLimit=*/0, &cause);
  std::string output = llvm::StringRef(log.read()).rtrim().str();
  if (status == 0)
    return output;

  Diagnostic diagnostic = Diagnostic::error(
      "ptxas-failed"_diag, {},
      concat("'", ptxas, "' failed: ",
             cause.empty() ? concat("exit status ", status) : cause));
  if (!output.empty())
    diagnostic.notes.push_back({{}, output});
  throw Error(std::move(diagnostic));
}

CudaVersion cuda::ptxasVersion(const std::string &ptxas) {
  // "Cuda compilation tools, release 12.4, V12.4.131"
  std::string output = run(ptxas, {"--version"});
  llvm::StringRef rest = llvm::StringRef(output).split(", release ").second;
  CudaVersion version;
  if (rest.consumeInteger(10, version.major) || !rest.consume_front(".") ||
      rest.consumeInteger(10, version.minor))
    throw Error("not-ptxas"_diag,
                concat("'", ptxas,
                       "' is not ptxas: its --version names no CUDA release"));
  return version;
}

std::string cuda::assemble(const std::string &ptxas, std::string_view ptx,
                           Arch arch) {
  TemporaryFile input("ptx");
  TemporaryFile output("cubin");
  input.write(ptx);
  run(ptxas, {concat("--gpu-name=", arch), "-o", output.path(), input.path()});
  std::string cubin = output.read();
  if (cubin.empty())
    throw Error("ptxas-failed"_diag, concat("'", ptxas, "' wrote no cubin"));
  return cubin;
}

std::string cuda::makeFatbin(const std::optional<std::string> &ptxas,
                             std::span<const FatbinImage> images) {
  SearchEnvironment environment = environmentFor(Component::Fatbinary);
  environment.companion = ptxas.value_or("");
  std::string tool = discover(Component::Fatbinary, environment);

  TemporaryFile output("fatbin");
  std::deque<TemporaryFile> files;
  std::vector<std::string> arguments{"--64", "--create=" + output.path()};
  for (const FatbinImage &image : images) {
    for (auto [kind, code] :
         {std::pair("elf", &image.cubin), {"ptx", &image.ptx}}) {
      if (code->empty())
        continue;
      files.emplace_back(kind).write(*code);
      arguments.push_back(concat("--image3=kind=", kind, ",sm=",
                                 concat(image.arch).substr(std::strlen("sm_")),
                                 ",file=", files.back().path()));
    }
  }
  run(tool, arguments);
  return output.read();
}
