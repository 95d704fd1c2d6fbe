#include "NpyHeader.h"

#include "kjit/Compiler/Program.h"
#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"
#include "kjit/Syntax/ParseLiteral.h"
#include "kjit/Types/Compound.h"

#include <cctype>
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

/// Python 2 wrote a long integer in a shape as `3L`.
static std::string withoutLongSuffixes(std::string text) {
  size_t key = text.rfind("shape");
  size_t end = std::min(text.find(')', key), text.size());
  for (size_t at = key; at < end; ++at)
    if (text[at] == 'L' && std::isdigit(uint8_t(text[at - 1])))
      text[at] = ' ';
  return text;
}

namespace {
class HeaderReader {
public:
  using Kind = PlainValue::Kind;

  explicit HeaderReader(const std::string &path) : path(path) {}

  NpyHeader read(std::string_view text) {
    PlainValue dict = parse(text);
    if (dict.kind != Kind::Dict)
      expected("a dict", dict);
    std::set<std::string_view> missing{"descr", "fortran_order", "shape"};
    for (size_t index = 0; index < dict.items.size(); index += 2) {
      const std::string &key = dict.items[index].text;
      const PlainValue &value = dict.items[index + 1];
      if (!missing.erase(key))
        malformed(concat("the key ", excerpt(key), " is unknown or repeated"));
      if (key == "descr")
        readElement(value);
      else if (key == "shape")
        readShape(value);
      else
        readOrder(value);
    }
    if (!missing.empty())
      malformed(concat("it lacks ", excerpt(*missing.begin())));
    return header;
  }

private:
  [[noreturn]] void malformed(const std::string &cause) const {
    throw Error("npy-malformed"_diag, Location{path},
                "the .npy header is malformed: " + cause);
  }

  [[noreturn]] void expected(std::string_view what,
                             const PlainValue &found) const {
    malformed(concat("expected ", what, " at ", excerpt(found.text)));
  }

  [[noreturn]] void unsupported(const std::string &what) const {
    throw Error("npy-dtype"_diag, Location{path},
                concat("the array holds ", what,
                       ", which a kernel cannot take; save it as one of ",
                       join(dtype::all)));
  }

  PlainValue parse(std::string_view text) const {
    try {
      return parseLiteral(withoutLongSuffixes(std::string(text)));
    } catch (const Error &error) {
      malformed(error.diagnostics().front().message);
    }
  }

  void readOrder(const PlainValue &isFortran) {
    if (isFortran.kind != Kind::Number || !isFortran.number.type().isBool())
      expected("True or False", isFortran);
    header.order = isFortran.isTrue() ? Layout::Fortran : Layout::C;
  }

  void readShape(const PlainValue &shape) {
    if (shape.kind != Kind::Tuple)
      expected("a tuple", shape);
    for (const PlainValue &item : shape.items) {
      std::optional<int64_t> extent = item.integer();
      if (!extent)
        expected("a 64-bit integer", item);
      header.shape.push_back(*extent);
    }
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

  void readElement(const PlainValue &described) {
    if (described.kind == Kind::List)
      return readRecord(described.text);
    if (described.kind == Kind::Tuple)
      unsupported("nested arrays");
    if (described.kind != Kind::Text)
      expected("a string", described);
    std::string_view descr = described.text;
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

  const std::string &path;
  NpyHeader header;
};
} // namespace

NpyHeader NpyHeader::parse(std::string_view text, const std::string &path) {
  return HeaderReader(path).read(text);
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
