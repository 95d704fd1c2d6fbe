#include "Decode.h"

#include "Encodings.h"
#include "Unicode.h"
#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"
#include "kjit/Syntax/Limits.h"

#include "llvm/ADT/StringExtras.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <iconv.h>
#include <memory>
#include <system_error>

using namespace kjit;
using namespace kjit::ast;
using llvm::StringRef;

std::string ast::readSourceBytes(const std::string &path) {
  auto unreadable = [&] {
    std::string cause = std::generic_category().message(errno);
    return Error("unreadable-source"_diag, Location{path},
                 concat("cannot read the file: ", StringRef(cause).lower()));
  };
  std::unique_ptr<FILE, int (*)(FILE *)> file(std::fopen(path.c_str(), "rbe"),
                                              std::fclose);
  if (!file)
    throw unreadable();
  constexpr size_t chunk = 1 << 16;
  std::string bytes;
  while (!std::feof(file.get()) && bytes.size() <= limits::sourceBytes) {
    size_t size = bytes.size();
    bytes.resize(size + chunk);
    bytes.resize(size + std::fread(&bytes[size], 1, chunk, file.get()));
    if (std::ferror(file.get()))
      throw unreadable();
  }
  return bytes;
}

/// The place just after `before`, which starts a file and is valid UTF-8. The
/// line is left out, since the rest of it may not be text.
static Location placeAfter(const std::string &name, std::string_view before) {
  SourceFile file(name, std::string(before));
  return {name, file.lineOf(before.size()), file.columnOf(before.size())};
}

static std::string unifyNewlines(const std::string &name,
                                 std::string_view bytes) {
  if (bytes.size() > limits::sourceBytes)
    throw Error("source-too-large"_diag, Location{name},
                concat("the source is larger than ", limits::sourceBytes >> 20,
                       " MiB; split it, or pass its data as arguments"));
  std::string text;
  text.reserve(bytes.size());
  char previous = 0;
  for (char byte : bytes) {
    if (byte != '\n' || previous != '\r')
      text += byte == '\r' ? '\n' : byte;
    previous = byte;
  }
  return text;
}

[[noreturn]] static void rejectByte(const std::string &name,
                                    std::string_view before, char byte,
                                    std::string_view encoding) {
  throw Error("undecodable-source"_diag, placeAfter(name, before),
              concat("byte 0x", llvm::toHex(StringRef(&byte, 1), true),
                     " is not valid in ", encoding,
                     "; save the file as UTF-8, or name its true encoding in "
                     "a first line such as '# coding: latin-1'"));
}

static SourceFile checked(std::string name, std::string text) {
  size_t invalid = findInvalidUtf8(text).value_or(std::string::npos);
  size_t null = text.find('\0');
  if (null < invalid)
    throw Error("null-byte"_diag, placeAfter(name, text.substr(0, null)),
                "source code cannot hold a null byte; is this a Python file "
                "in UTF-8?");
  if (invalid != std::string::npos)
    rejectByte(name, text.substr(0, invalid), text[invalid], "UTF-8");
  return {std::move(name), std::move(text)};
}

/// The name in a comment such as `# -*- coding: latin-1 -*-` (PEP 263).
static StringRef findEncodingName(StringRef text) {
  for (int lineNumber = 1; lineNumber <= 2; ++lineNumber) {
    StringRef line;
    std::tie(line, text) = text.split('\n');
    line = line.ltrim(" \t\f");
    if (!line.empty() && line[0] != '#')
      break;
    while (!(line = line.split("coding").second).empty()) {
      if (line[0] != ':' && line[0] != '=')
        continue;
      StringRef name = line.drop_front().ltrim(" \t").take_while([](char c) {
        return llvm::isAlnum(c) || c == '-' || c == '_' || c == '.';
      });
      if (!name.empty())
        return name;
    }
  }
  return {};
}

/// Drops what editors append to the two commonest names, as in "utf-8-unix".
static std::string canonicalEncoding(StringRef name) {
  std::string lower = name.lower();
  std::replace(lower.begin(), lower.end(), '_', '-');
  auto is = [&](const std::string &base) {
    return lower == base || lower.starts_with(base + "-");
  };
  if (name.empty() || is("utf-8"))
    return "utf-8";
  if (is("latin-1") || is("iso-8859-1") || is("iso-latin-1"))
    return "iso-8859-1";
  return lower;
}

namespace {
struct Converted {
  std::string text;
  /// The bytes that made `text`; fewer than all if one was invalid.
  size_t consumed = 0;
};
} // namespace

static std::optional<Converted> convert(const char *encoding,
                                        std::string bytes) {
  iconv_t handle = iconv_open("UTF-8", encoding);
  if (handle == iconv_t(-1))
    return std::nullopt;
  std::unique_ptr<void, int (*)(iconv_t)> owner(handle, iconv_close);
  std::string text(4 * bytes.size() + 4, '\0');
  char *in = bytes.data();
  char *out = text.data();
  size_t inLeft = bytes.size();
  size_t outLeft = text.size();
  iconv(handle, &in, &inLeft, &out, &outLeft);
  iconv(handle, nullptr, nullptr, &out, &outLeft);
  text.resize(text.size() - outLeft);
  return Converted{std::move(text), bytes.size() - inLeft};
}

SourceFile ast::decodeFile(std::string name, std::string_view bytes) {
  constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
  std::string text = unifyNewlines(name, bytes);
  bool hasMark = text.starts_with(byteOrderMark);
  if (hasMark)
    text.erase(0, byteOrderMark.size());

  StringRef declared = findEncodingName(text);
  std::string encoding = canonicalEncoding(declared);
  if (encoding == "utf-8")
    return checked(std::move(name), std::move(text));

  auto badEncoding = [&](std::string_view cause) {
    return Error(
        "bad-encoding"_diag,
        placeAfter(name, text.substr(0, declared.data() - text.data())),
        concat("the encoding '", abbreviate(declared), "' ", cause,
               "; save the file as UTF-8 and drop this line"));
  };
  if (hasMark)
    throw badEncoding("contradicts the file's UTF-8 byte order mark");
  const char *iconvName = findIconvName(encoding);
  std::optional<Converted> converted =
      iconvName ? convert(iconvName, text) : std::nullopt;
  if (!converted)
    throw badEncoding("is unknown or unsupported");
  if (converted->consumed != text.size())
    rejectByte(name, converted->text, text[converted->consumed], declared);
  return checked(std::move(name), std::move(converted->text));
}

SourceFile ast::decodeUtf8(std::string name, std::string_view bytes) {
  std::string text = unifyNewlines(name, bytes);
  return checked(std::move(name), std::move(text));
}
