#include "Input.h"

#include "Console.h"
#include "kjit/Host/OutputFiles.h"
#include "kjit/Support/Text.h"

#include <cstdlib>
#include <filesystem>

using namespace kjit;
using namespace kjit::command;

std::optional<unsigned> command::parseOptLevel(std::string_view text) {
  if (text.size() != 1 || text[0] < '0' || text[0] > '3')
    return std::nullopt;
  return text[0] - '0';
}

static unsigned defaultOptLevel() {
  const char *text = std::getenv("KJIT_OPT");
  if (!text || !*text)
    return CompileOptions().optLevel;
  if (std::optional<unsigned> level = parseOptLevel(text))
    return *level;
  throw Error("bad-opt-level"_diag,
              concat("KJIT_OPT is '", text, "'; set it to 0, 1, 2 or 3"));
}

CompileOptions Input::options() const {
  CompileOptions options;
  options.optLevel = optLevel ? *optLevel : defaultOptLevel();
  options.lineinfo = lineinfo;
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
