#include "Console.h"

#include "kjit/Support/Text.h"

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <iostream>

using namespace kjit;
using namespace kjit::command;

UsageError::UsageError(std::string message)
    : Error("bad-command-line"_diag, std::move(message)) {}

void command::print(std::string_view text) {
  errno = 0;
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
  if (std::ferror(stdout))
    throw Error("stdout-failed"_diag,
                concat("cannot write to standard output: ",
                       std::strerror(errno ? errno : EIO)));
}

void command::printNote(std::string_view message) {
  std::cerr << concat("kjit: note: ", message, "\n");
}

void command::printWarnings(std::span<const Diagnostic> warnings) {
  for (const Diagnostic &warning : warnings)
    std::cerr << warning.render();
}

void command::printTarget(const Target &target,
                          std::span<const std::string> reasons) {
  const auto *ptx = std::get_if<PtxTarget>(&target);
  printNote(ptx ? concat("the target is ", ptx->arch, ", PTX ", ptx->version)
                : "the target is this processor");
  for (const std::string &reason : reasons)
    printNote(concat("  ", reason));
}

int command::exitStatusOf(const std::function<void()> &body) {
  // A write that cannot go on must fail, so that it is reported and undone.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    body();
    return 0;
  } catch (const UsageError &error) {
    std::cerr << error.what();
    printNote("--help lists the options, with examples");
    return 2;
  } catch (const Error &error) {
    std::cerr << error.what();
  } catch (const std::bad_alloc &) {
    std::cerr << "kjit: error: out of memory\n";
  } catch (const std::exception &error) {
    std::cerr << "kjit: internal error: " << error.what() << "\n";
    printNote("this is a fault in kjit, not in your input; please report it "
              "with the file and the command line");
  }
  return 1;
}
