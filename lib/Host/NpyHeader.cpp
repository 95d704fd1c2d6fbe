#include "NpyHeader.h"

#include "kjit/Compiler/Program.h"
#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"
#include "kjit/Types/Compound.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <set>

using namespace kjit;
using llvm::StringRef;

/// The file's bytes, made safe to show.
static std::string excerpt(StringRef text) {
  constexpr size_t longest = 24;
  std::string shown;
  for (char byte : text.take_front(longest))
    shown += llvm::isPrint(byte) ? byte : '?';
  return concat("'", shown, text.size() > longest ? "...'" : "'");
}

namespace {
/// Reads the few Python literals that a header can hold.
class HeaderParser {
public:
  HeaderParser(StringRef text, const std::string &path)
      : rest(text), path(path) {}

  NpyHeader parse() {
    std::set<StringRef> missing{"descr", "fortran_order", "shape"};
    expect("{");
    parseItems("}", [&] {
      StringRef key = parseString();
      if (!missing.erase(key))
        malformed(concat("the key ", excerpt(key), " is unknown or repeated"));
      expect(":");
      if (key == "descr")
        parseElement();
      else if (key == "shape")
        parseShape();
      else
        header.order = parseBool() ? Layout::Fortran : Layout::C;
    });
    if (!rest.ltrim().empty())
      expected("the end");
    if (!missing.empty())
      malformed(concat("it lacks ", excerpt(*missing.begin())));
    return header;
  }

private:
  [[noreturn]] void malformed(const std::string &cause) const {
    throw Error("npy-malformed"_diag, Location{path},
                "the .npy header is malformed: " + cause);
  }

  [[noreturn]] void expected(std::string_view what) const {
    StringRef found = rest.trim();
    malformed(concat("expected ", what, " at ",
                     found.empty() ? "its end" : excerpt(found)));
  }

  [[noreturn]] void unsupported(const std::string &what) const {
    throw Error("npy-dtype"_diag, Location{path},
                concat("the array holds ", what,
                       ", which a kernel cannot take; save it as one of ",
                       join(dtype::all)));
  }

  bool accept(StringRef token) {
    rest = rest.ltrim();
    return rest.consume_front(token);
  }

  void expect(StringRef token) {
    if (!accept(token))
      expected(excerpt(token));
  }

  template <typename ParseItem>
  void parseItems(StringRef close, ParseItem parseItem) {
    while (!accept(close)) {
      parseItem();
      if (!accept(","))
        return expect(close);
    }
  }

  StringRef parseString() {
    rest = rest.ltrim();
    bool isQuoted = rest.starts_with("'") || rest.starts_with("\"");
    size_t end = 1;
    while (isQuoted && end < rest.size() && rest[end] != rest.front())
      end += rest[end] == '\\' ? 2 : 1;
    if (!isQuoted || end >= rest.size())
      expected("a string");
    StringRef text = rest.slice(1, end);
    rest = rest.drop_front(end + 1);
    return text;
  }

  bool parseBool() {
    if (accept("True"))
      return true;
    if (!accept("False"))
      expected("True or False");
    return false;
  }

  void parseShape() {
    expect("(");
    parseItems(")", [&] {
      int64_t extent = 0;
      if (rest.consumeInteger(10, extent))
        expected("a 64-bit integer");
      // Python 2 wrote long integers so.
      rest.consume_front("L");
      header.shape.push_back(extent);
    });
  }

  /// Up to the bracket that closes the one at the start.
  StringRef parseBracketed() {
    StringRef start = rest;
    for (size_t depth = 0; !rest.empty();) {
      if (rest.starts_with("'") || rest.starts_with("\"")) {
        parseString();
        continue;
      }
      depth += rest.front() == '[';
      depth -= rest.front() == ']';
      rest = rest.drop_front();
      if (depth == 0)
        return start.drop_back(rest.size());
    }
    expected("']'");
  }

  /// It is what `np.dtype` takes, which a signature may hold too.
  void readRecord(const std::string &description) {
    try {
      header.record =
          parseSignature(concat("(dtype(", description, "),)")).at(0).compound;
      header.element = dtype::uint8;
    } catch (const Error &error) {
      throw Error("npy-dtype"_diag, Location{path},
                  "a kernel cannot take the array's items: " +
                      error.diagnostics().front().message);
    }
  }

  void parseElement() {
    if (rest = rest.ltrim(); rest.starts_with("["))
      return readRecord(parseBracketed().str());
    if (accept("("))
      unsupported("nested arrays");
    StringRef descr = parseString();
    if (descr.starts_with("|S") || descr.starts_with("<U"))
      return readRecord(excerpt(descr));
    StringRef code = descr;
    if (code.consume_front("<"))
      header.byteOrder = std::endian::little;
    else if (code.consume_front(">"))
      header.byteOrder = std::endian::big;
    else if (!code.consume_front("|"))
      code.consume_front("=");

    if (std::optional<ScalarType> type = ScalarType::fromTypeString(
            concat(descr.starts_with("|") ? "|" : "<", code.str()))) {
      header.element = *type;
      return;
    }
    const char *what = llvm::StringSwitch<const char *>(code)
                           .Cases({"f12", "f16", "c24", "c32"}, "long doubles")
                           .StartsWith("O", "Python objects")
                           .StartsWith("S", "strings")
                           .StartsWith("U", "big-endian strings")
                           .StartsWith("M", "dates of an unusual unit")
                           .StartsWith("m", "time spans of an unusual unit")
                           .StartsWith("V", "raw records")
                           .Default("items of an unknown type");
    unsupported(concat(what, " (", excerpt(descr), ")"));
  }

  StringRef rest;
  const std::string &path;
  NpyHeader header;
};
} // namespace

NpyHeader NpyHeader::parse(std::string_view text, const std::string &path) {
  return HeaderParser(text, path).parse();
}

std::string NpyHeader::print() const {
  char orderMark = element.bytes == 1              ? '|'
                   : byteOrder == std::endian::big ? '>'
                                                   : '<';
  return concat(
      "{'descr': ",
      record ? numpyDescription(*record)
             : concat("'", orderMark, element.code(), "'"),
      ", 'fortran_order': ", order == Layout::Fortran ? "True" : "False",
      ", 'shape': (", join(shape), shape.size() == 1 ? "," : "", "), }");
}
