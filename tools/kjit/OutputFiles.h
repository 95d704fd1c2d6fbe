#ifndef KJIT_TOOLS_KJIT_OUTPUTFILES_H
#define KJIT_TOOLS_KJIT_OUTPUTFILES_H

#include <span>
#include <string>

namespace kjit::command {

struct OutputFile {
  std::string path;
  std::string contents;
};

/// Writes all the files, or throws `Error` and leaves them as they were. Two
/// outputs may not name one file.
///
/// A file that exists keeps its permissions, and a symbolic link stays a link.
/// What cannot be replaced, such as a pipe or /dev/stdout, is written in place
/// once the other files are ready.
void writeFiles(std::span<const OutputFile> files);

/// Throws what `writeFiles` would for these paths, as far as that can be known
/// without writing, so that long work need not be done in vain.
void checkWritable(std::span<const std::string> paths);

} // namespace kjit::command

#endif // KJIT_TOOLS_KJIT_OUTPUTFILES_H
