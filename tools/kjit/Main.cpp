// The kjit command.

#include "CommandLine.h"

int main(int argc, char **argv) {
  return kjit::command::runCommandLine(argc, argv);
}
