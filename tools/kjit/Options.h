// The options that commands share. They are in a header because each file that
// includes CLI11 takes long to compile.

#ifndef KJIT_TOOLS_KJIT_OPTIONS_H
#define KJIT_TOOLS_KJIT_OPTIONS_H

#include "Console.h"
#include "Numbers.h"
#include "Run.h"
#include "kjit/Support/Text.h"

#include <CLI/CLI.hpp>

namespace kjit::command {

/// Adds an option that sets `value` to what `parse` makes of its text. An
/// `Error` from `parse` is a wrong command line.
template <typename Value, typename Parse>
CLI::Option *addOption(CLI::App &app, const std::string &name,
                       const std::string &placeholder, Value &value,
                       Parse parse, const std::string &help) {
  auto set = [&value, parse, name](const std::string &text) {
    try {
      value = parse(text);
    } catch (const Error &error) {
      throw UsageError(concat(name, ": ", error.diagnostics().front().message));
    }
  };
  return app.add_option_function<std::string>(name, set, help)
      ->type_name(placeholder);
}

inline CLI::Option *addTextOption(CLI::App &app, const std::string &name,
                                  const std::string &placeholder, auto &value,
                                  const std::string &help) {
  return addOption(app, name, placeholder, value, std::identity(), help);
}

/// Adds an option or positional that appends to `values` each time it is given.
template <typename Value, typename Parse>
CLI::Option *addListOption(CLI::App &app, const std::string &name,
                           const std::string &placeholder,
                           std::vector<Value> &values, Parse parse,
                           const std::string &help) {
  auto set = [&values, parse](const std::vector<std::string> &texts) {
    for (const std::string &text : texts)
      values.push_back(parse(text));
  };
  return app.add_option_function<std::vector<std::string>>(name, set, help)
      ->type_name(placeholder);
}

inline Define parseDefine(const std::string &text) {
  size_t equals = text.find('=');
  if (equals == 0 || equals == text.npos || equals + 1 == text.size())
    throw UsageError(concat("-D: '", text, "' is not NAME=VALUE"));
  return {text.substr(0, equals), text.substr(equals + 1)};
}

inline unsigned parseLevel(const std::string &text) {
  if (std::optional<unsigned> level = parseOptLevel(text))
    return *level;
  throw UsageError(concat("'", text, "' is not 0, 1, 2 or 3"));
}

inline Dim3 parseDim3(const std::string &text) {
  std::optional<std::vector<int64_t>> axes = parseIntegers(text);
  if (!axes || axes->empty() || axes->size() > 3)
    throw UsageError(
        concat("'", text, "' is not one to three integers, such as 16,16"));
  axes->resize(3, 1);
  return {(*axes)[0], (*axes)[1], (*axes)[2]};
}

inline int64_t parseBytes(const std::string &text) {
  std::optional<std::vector<int64_t>> values = parseIntegers(text);
  if (!values || values->size() != 1)
    throw UsageError(concat("'", text, "' is not a number of bytes"));
  return values->front();
}

inline void addInputOptions(CLI::App &app, Input &input) {
  addTextOption(app, "FILE", "", input.path, "The Python file")->required();
  addListOption(app, "-D", "NAME=VALUE", input.defines, parseDefine,
                "Set a module constant to a Python expression")
      ->allow_extra_args(false);
  addListOption(app, "--link", "FILE", input.links, std::identity(),
                "Link a .cu, .ptx, .cubin, .fatbin, .o, .a or .ltoir file")
      ->allow_extra_args(false);
  addOption(app, "-O", "0..3", input.optLevel, parseLevel,
            "Optimisation level (default: KJIT_OPT, or 3)")
      ->take_last();
  app.add_flag("--lineinfo", input.lineinfo,
               "Name the Python lines in the code, for profilers");
  addOption(app, "--disable", "NAME,...", input.disabled,
            OptimisationSet::parse,
            "Turn off these optimisations, and those in KJIT_DISABLE");
  app.add_flag("--checked", input.checked,
               "Check every index and, on the CPU, shared memory and barriers");
}

inline void addLaunchOptions(CLI::App &app, RunCommand &command) {
  addInputOptions(app, command.input);
  addTextOption(app, "--kernel", "NAME", command.kernel, "The kernel to launch")
      ->required();
  addOption(app, "--grid", "X[,Y,Z]", command.config.grid, parseDim3,
            "Blocks in the grid")
      ->required();
  addOption(app, "--block", "X[,Y,Z]", command.config.block, parseDim3,
            "Threads in a block")
      ->required();
  addOption(app, "--shared", "BYTES", command.config.sharedBytes, parseBytes,
            "Dynamic shared memory for each block");
  addListOption(app, "ARG", "", command.arguments, parseArgument,
                "The kernel's arguments");
}

/// The command line as CLI11 wants it: backwards, with no number that looks
/// like an option, such as -.5 or -inf, and no needless `--`, which it refuses
/// after the first ARG.
inline std::vector<std::string> wordsOf(int argc, char **argv) {
  std::vector<std::string> words;
  bool optionFollows = false;
  for (int i = argc - 1; i > 0; --i) {
    std::string word = argv[i];
    if (word == "--" && !optionFollows)
      continue;
    if (word.starts_with('-') && !std::isdigit(uint8_t(word[1]))) {
      if (parseNumber(word))
        word = concat("(", word, ")");
      else
        optionFollows = true;
    }
    words.push_back(std::move(word));
  }
  return words;
}

/// Parses the command line, which runs the chosen subcommand's callback.
inline void dispatch(CLI::App &app, int argc, char **argv) {
  // An unknown option comes first: its value may have been taken for an ARG.
  auto refuseUnknown = [&] {
    if (std::vector<std::string> rest = app.remaining(true); !rest.empty())
      throw UsageError(concat("'", rest.front(), "' was not expected"));
  };
  app.require_subcommand(0, 1);
  try {
    app.parse(wordsOf(argc, argv));
  } catch (const CLI::Success &request) {
    std::ostringstream text;
    app.exit(request, text);
    return print(text.str());
  } catch (const CLI::ParseError &error) {
    refuseUnknown();
    throw UsageError(error.what());
  } catch (const Error &) {
    refuseUnknown();
    throw;
  }
  if (app.get_subcommands().empty()) {
    std::vector<std::string> names;
    for (const CLI::App *subcommand : app.get_subcommands(nullptr))
      names.push_back(subcommand->get_name());
    throw UsageError(concat("name a command: ", join(names, " or ")));
  }
}

} // namespace kjit::command

#endif // KJIT_TOOLS_KJIT_OPTIONS_H
