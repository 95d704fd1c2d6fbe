#include "kjit/Support/Diagnostics.h"

#include "kjit/Support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Unicode.h"

using namespace kjit;
namespace unicode = llvm::sys::unicode;

/// Takes one character from `text`, and spells it out if a terminal would hide
/// it or obey it.
static std::string takeVisible(llvm::StringRef &text) {
  const llvm::UTF8 *end = text.bytes_begin();
  llvm::UTF32 code = 0;
  bool isValid =
      llvm::convertUTF8Sequence(&end, text.bytes_end(), &code,
                                llvm::strictConversion) == llvm::conversionOK;
  llvm::StringRef taken =
      text.take_front(isValid ? end - text.bytes_begin() : 1);
  text = text.drop_front(taken.size());
  if (!isValid)
    return concat("<", llvm::toHex(taken), ">");
  if (code == '\t' || code == '\n' || unicode::isPrintable(int(code)))
    return taken.str();
  return concat(
      "<U+", llvm::utohexstr(code, /*LowerCase=*/false, code > 0xFFFF ? 0 : 4),
      ">");
}

static std::string visible(llvm::StringRef text) {
  std::string shown;
  while (!text.empty())
    shown += takeVisible(text);
  return shown;
}

/// The source line with a caret under it. Generated code can have enormous
/// lines, so only the characters near the caret are shown.
static std::string renderSnippet(const Location &location) {
  constexpr unsigned reach = 100;
  unsigned first = location.column > reach ? location.column - reach : 1;
  std::string line = first > 1 ? "..." : "";
  std::string padding(line.size(), ' ');
  llvm::StringRef rest = location.lineText;
  for (unsigned column = 1; column < first && !rest.empty(); ++column)
    rest = rest.drop_front().drop_while(isContinuationByte);
  for (unsigned column = first;
       column <= location.column + reach && !rest.empty(); ++column) {
    std::string shown = takeVisible(rest);
    line += shown;
    // A tab under a tab is as wide, whatever the terminal makes of it.
    if (column < location.column)
      padding +=
          shown == "\t"
              ? shown
              : std::string(std::max(unicode::columnWidthUTF8(shown), 0), ' ');
  }
  return concat(line, rest.empty() ? "" : "...", "\n", padding, "^\n");
}

static std::string renderMessage(const Location &location,
                                 std::string_view label,
                                 std::string_view message) {
  std::string place = location.file.empty() ? "kjit" : visible(location.file);
  if (location.line)
    place += concat(":", location.line, ":", location.column);
  return concat(place, ": ", label, ": ", visible(message), "\n",
                location.lineText.empty() ? "" : renderSnippet(location));
}

Diagnostic Diagnostic::error(DiagnosticName name, Location location,
                             std::string message) {
  return {Severity::Error, name, std::move(location), std::move(message), {}};
}

std::string Diagnostic::render() const {
  const char *label = severity == Severity::Error     ? "error"
                      : severity == Severity::Warning ? "warning"
                                                      : "remark";
  std::string text =
      renderMessage(location, label, concat(message, " [", name.text, "]"));
  for (const Note &note : notes)
    text += renderMessage(note.location, "note", note.message);
  return text;
}

static std::string renderAll(const std::vector<Diagnostic> &diagnostics) {
  std::string text;
  for (const Diagnostic &diagnostic : diagnostics)
    text += diagnostic.render();
  return text;
}

Error::Error(std::vector<Diagnostic> diagnostics)
    : std::runtime_error(renderAll(diagnostics)),
      reported(std::move(diagnostics)) {}

Error::Error(Diagnostic diagnostic)
    : Error(std::vector{std::move(diagnostic)}) {}

Error::Error(DiagnosticName name, Location location, std::string message)
    : Error(Diagnostic::error(name, std::move(location), std::move(message))) {}

Error::Error(DiagnosticName name, SourceRange range, std::string message)
    : Error(name, range.location(), std::move(message)) {}

Error::Error(DiagnosticName name, std::string message)
    : Error(name, Location{}, std::move(message)) {}
