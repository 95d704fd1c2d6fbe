#ifndef KJIT_SUPPORT_SOURCE_H
#define KJIT_SUPPORT_SOURCE_H

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kjit {

/// A place as a user reads it. It outlives the file that it came from.
struct Location {
  std::string file;
  /// Counted from 1; 0 stands for the file as a whole.
  unsigned line = 0;
  /// In characters, counted from 1.
  unsigned column = 0;
  std::string lineText;
};

/// Source text in UTF-8, with "\n" as its only line ending.
class SourceFile {
public:
  SourceFile(std::string path, std::string text);

  const std::string &path() const { return filePath; }
  std::string_view text() const { return contents; }

  /// The line that holds the byte at `offset`, counted from 1.
  unsigned lineOf(uint32_t offset) const;
  uint32_t lineStart(unsigned line) const { return lineStarts[line - 1]; }
  std::string_view lineText(unsigned line) const;
  unsigned columnOf(uint32_t offset) const;

private:
  std::string filePath;
  std::string contents;
  std::vector<uint32_t> lineStarts;
};

/// The bytes [begin, end) of a file, which must outlive the range.
struct SourceRange {
  const SourceFile *file = nullptr;
  uint32_t begin = 0;
  uint32_t end = 0;

  std::string_view text() const {
    return file->text().substr(begin, end - begin);
  }
  Location location() const;
};

} // namespace kjit

#endif // KJIT_SUPPORT_SOURCE_H
