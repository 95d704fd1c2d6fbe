#ifndef KJIT_HOST_OUTPUTFILES_H
#define KJIT_HOST_OUTPUTFILES_H

#include "kjit/Support/Export.h"

#include <span>
#include <string>

namespace kjit {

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
KJIT_EXPORT void writeFiles(std::span<const OutputFile> files);

/// Throws what `writeFiles` would for these paths, as far as that can be known
/// without writing, so that long work need not be done in vain.
KJIT_EXPORT void checkWritable(std::span<const std::string> paths);

} // namespace kjit

#endif // KJIT_HOST_OUTPUTFILES_H
