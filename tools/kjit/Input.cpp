#include "Input.h"

#include "Console.h"
#include "OutputFiles.h"

#include <filesystem>

using namespace kjit;
using namespace kjit::command;

CompileOptions Input::options() const {
  CompileOptions options;
  options.optLevel = optLevel ? *optLevel : defaultOptLevel();
  options.lineinfo = lineinfo;
  options.disabled = disabled;
  options.checking = checked ? Checking::Full : defaultChecking();
  if (!isLaunched)
    options.checking = checkingForExport(options.checking);
  for (const std::string &file : links)
    options.links.push_back(
        std::make_shared<LinkInput>(LinkInput::fromFile(file)));
  options.onLinkWarning = [](const Diagnostic &warning) {
    printWarnings({&warning, 1});
  };
  return options;
}

Specialization Input::specialize(const Program &program,
                                 std::span<const KernelRequest> kernels) const {
  Specialization specialization = program.specialize(kernels, options());
  printWarnings(specialization.warnings());
  return specialization;
}

void Input::checkOutputs(std::span<const std::string> paths) const {
  for (const std::string &output : paths) {
    std::error_code missing;
    if (std::filesystem::equivalent(path, output, missing))
      throw Error("output-is-source"_diag, Location{output},
                  "the output would replace the kernel file; name another");
    for (const std::string &link : links)
      if (std::filesystem::equivalent(link, output, missing))
        throw Error("output-is-source"_diag, Location{output},
                    "the output would replace a linked file; name another");
  }
  checkWritable(paths);
}
