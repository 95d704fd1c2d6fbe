#include "kjit/Support/Source.h"

#include "kjit/Support/Text.h"

#include <algorithm>

using namespace kjit;

SourceFile::SourceFile(std::string path, std::string text)
    : filePath(std::move(path)), contents(std::move(text)), lineStarts{0} {
  for (size_t at = contents.find('\n'); at != std::string::npos;
       at = contents.find('\n', at + 1))
    lineStarts.push_back(uint32_t(at + 1));
}

unsigned SourceFile::lineOf(uint32_t offset) const {
  return unsigned(
      std::upper_bound(lineStarts.begin(), lineStarts.end(), offset) -
      lineStarts.begin());
}

std::string_view SourceFile::lineText(unsigned line) const {
  if (line == 0 || line > lineStarts.size())
    return {};
  size_t end = line < lineStarts.size() ? lineStarts[line] - 1 : text().size();
  return text().substr(lineStart(line), end - lineStart(line));
}

/// Places are worked out often, so an enormous line is not read for each: it is
/// not shown, and its columns count bytes.
static constexpr size_t longestLine = 64 << 10;

unsigned SourceFile::columnOf(uint32_t offset) const {
  uint32_t start = lineStart(lineOf(offset));
  if (offset - start > longestLine)
    return 1 + offset - start;
  std::string_view before = text().substr(start, offset - start);
  return 1 + unsigned(std::count_if(before.begin(), before.end(), [](char c) {
           return !isContinuationByte(c);
         }));
}

Location SourceRange::location() const {
  if (!file)
    return {};
  unsigned line = file->lineOf(begin);
  std::string_view text = file->lineText(line);
  return {file->path(), line, file->columnOf(begin),
          std::string(text.size() <= longestLine ? text : "")};
}
