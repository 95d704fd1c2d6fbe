#include "NpyHeader.h"

#include "kjit/Compiler/Program.h"
#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"
#include "kjit/Types/Compound.h"

#include <charconv>
#include <set>

using namespace kjit;
using namespace kjit::command;

/// The file's bytes, made safe to show.
static std::string excerpt(std::string_view text) {
  constexpr size_t longest = 24;
  std::string shown;
  for (char byte : text.substr(0, longest))
    shown += isPrintable(byte) ? byte : '?';
  return concat("'", shown, text.size() > longest ? "...'" : "'");
}

static constexpr std::string_view spaces = " \t\n\v\f\r";

static std::string_view withoutLeadingSpace(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(spaces), text.size()));
}

static bool consume(std::string_view &text, std::string_view prefix) {
  if (!text.starts_with(prefix))
    return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// For a type's code that no kernel can take.
static const char *describeItems(std::string_view code) {
  if (code == "f12" || code == "f16" || code == "c24" || code == "c32")
    return "long doubles";
  switch (code.empty() ? '?' : code.front()) {
  case 'O':
    return "Python objects";
  case 'S':
    return "strings";
  case 'U':
    return "big-endian strings";
  case 'M':
    return "dates of an unusual unit";
  case 'm':
    return "time spans of an unusual unit";
  case 'V':
    return "raw records";
  default:
    return "items of an unknown type";
  }
}

namespace {
/// Reads the few Python literals that a header can hold.
class HeaderParser {
public:
  HeaderParser(std::string_view text, const std::string &path)
      : rest(text), path(path) {}

  NpyHeader parse() {
    std::set<std::string_view> missing{"descr", "fortran_order", "shape"};
    expect("{");
    parseItems("}", [&] {
      std::string_view key = parseString();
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
    if (!withoutLeadingSpace(rest).empty())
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
    std::string_view found =
        withoutLeadingSpace(rest.substr(0, rest.find_last_not_of(spaces) + 1));
    malformed(concat("expected ", what, " at ",
                     found.empty() ? "its end" : excerpt(found)));
  }

  [[noreturn]] void unsupported(const std::string &what) const {
    throw Error("npy-dtype"_diag, Location{path},
                concat("the array holds ", what,
                       ", which a kernel cannot take; save it as one of ",
                       join(dtype::all)));
  }

  bool accept(std::string_view token) {
    rest = withoutLeadingSpace(rest);
    return consume(rest, token);
  }

  void expect(std::string_view token) {
    if (!accept(token))
      expected(excerpt(token));
  }

  template <typename ParseItem>
  void parseItems(std::string_view close, ParseItem parseItem) {
    while (!accept(close)) {
      parseItem();
      if (!accept(","))
        return expect(close);
    }
  }

  std::string_view parseString() {
    rest = withoutLeadingSpace(rest);
    bool isQuoted = rest.starts_with("'") || rest.starts_with("\"");
    size_t end = 1;
    while (isQuoted && end < rest.size() && rest[end] != rest.front())
      end += rest[end] == '\\' ? 2 : 1;
    if (!isQuoted || end >= rest.size())
      expected("a string");
    std::string_view text = rest.substr(1, end - 1);
    rest.remove_prefix(end + 1);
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
      auto [end, error] =
          std::from_chars(rest.data(), rest.data() + rest.size(), extent);
      if (error != std::errc())
        expected("a 64-bit integer");
      rest.remove_prefix(end - rest.data());
      // Python 2 wrote long integers so.
      consume(rest, "L");
      header.shape.push_back(extent);
    });
  }

  /// Up to the bracket that closes the one at the start.
  std::string_view parseBracketed() {
    std::string_view start = rest;
    for (size_t depth = 0; !rest.empty();) {
      if (rest.starts_with("'") || rest.starts_with("\"")) {
        parseString();
        continue;
      }
      depth += rest.front() == '[';
      depth -= rest.front() == ']';
      rest.remove_prefix(1);
      if (depth == 0)
        return start.substr(0, start.size() - rest.size());
    }
    expected("']'");
  }

  /// It is what `np.dtype` takes, which a signature may hold too.
  void readRecord(std::string_view description) {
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
    if (rest = withoutLeadingSpace(rest); rest.starts_with("["))
      return readRecord(parseBracketed());
    if (accept("("))
      unsupported("nested arrays");
    std::string_view descr = parseString();
    if (descr.starts_with("|S") || descr.starts_with("<U"))
      return readRecord(excerpt(descr));
    std::string_view code = descr;
    if (consume(code, "<"))
      header.byteOrder = std::endian::little;
    else if (consume(code, ">"))
      header.byteOrder = std::endian::big;
    else if (!consume(code, "|"))
      consume(code, "=");

    if (std::optional<ScalarType> type = ScalarType::fromTypeString(
            concat(descr.starts_with("|") ? "|" : "<", code))) {
      header.element = *type;
      return;
    }
    unsupported(concat(describeItems(code), " (", excerpt(descr), ")"));
  }

  std::string_view rest;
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
