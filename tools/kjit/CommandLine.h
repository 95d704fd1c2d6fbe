#ifndef KJIT_TOOLS_KJIT_COMMANDLINE_H
#define KJIT_TOOLS_KJIT_COMMANDLINE_H

namespace kjit::command {

/// Does what a command line of `kjit` asks for, and gives the exit status.
int runCommandLine(int argc, char **argv);

} // namespace kjit::command

#endif // KJIT_TOOLS_KJIT_COMMANDLINE_H
