#include "kjit/Support/Diagnostics.h"

#include "kjit/Support/Text.h"

using namespace kjit;

/// The source line with a caret under it. Generated code can have enormous
/// lines, so only the characters near the caret are shown.
static std::string renderSnippet(const Location &location) {
  constexpr unsigned reach = 100;
  unsigned first = location.column > reach ? location.column - reach : 1;
  std::string line = first > 1 ? "..." : "";
  std::string padding(line.size(), ' ');
  unsigned column = 0;
  for (char byte : location.lineText) {
    bool startsCharacter = !isContinuationByte(byte);
    column += startsCharacter;
    if (column < first)
      continue;
    if (column > location.column + reach) {
      line += "...";
      break;
    }
    bool isControl = byte != '\t' && byte >= 0 && byte < ' ';
    line += isControl ? ' ' : byte;
    if (startsCharacter && column < location.column)
      padding += byte == '\t' ? '\t' : ' ';
  }
  return concat(line, "\n", padding, "^\n");
}

static std::string renderMessage(const Location &location,
                                 std::string_view label,
                                 std::string_view message) {
  std::string place = location.file.empty() ? "kjit" : location.file;
  if (location.line)
    place += concat(":", location.line, ":", location.column);
  return concat(place, ": ", label, ": ", message, "\n",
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
