// Runs one command line of kjit after another, so that the tests need not start
// a process, and on a GPU a context, for each.
//
// Standard input is a socket. A request is a folder to work in, the number of
// words, and the words, each ended by a NUL. The reply is the exit status, in
// one byte.

#include "CommandLine.h"
#include "kjit/Host/Selection.h"

#include <cstdio>
#include <filesystem>
#include <iostream>
#include <unistd.h>

using namespace kjit;

static std::string readField() {
  std::string field;
  std::getline(std::cin, field, '\0');
  return field;
}

int main() {
  std::shared_ptr<Device> keepsContextAlive;
  for (std::string folder; !(folder = readField()).empty();) {
    std::filesystem::current_path(folder);
    std::vector<std::string> words(std::stoul(readField()));
    std::vector<char *> argv;
    for (std::string &word : words) {
      word = readField();
      argv.push_back(word.data());
    }

    char status = command::runCommandLine(argv.size(), argv.data());
    if (!keepsContextAlive && status == 0 && words.at(1) == "run")
      keepsContextAlive = selectDevice(defaultDeviceRequest()).device;
    std::fflush(stdout);
    if (write(STDIN_FILENO, &status, 1) != 1)
      return 1;
  }
}
