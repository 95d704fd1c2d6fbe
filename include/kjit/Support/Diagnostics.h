#ifndef KJIT_SUPPORT_DIAGNOSTICS_H
#define KJIT_SUPPORT_DIAGNOSTICS_H

#include "kjit/Support/Export.h"
#include "kjit/Support/Source.h"

#include <stdexcept>
#include <string>
#include <vector>

namespace kjit {

/// The stable name of a kind of diagnostic, written `"unknown-name"_diag`.
/// The tests fail if a name in the sources is expected by none of them.
struct DiagnosticName {
  std::string_view text;
};

constexpr DiagnosticName operator""_diag(const char *text, size_t size) {
  return {{text, size}};
}

/// A remark says what the compiler did, and is shown only on request.
enum class Severity : uint8_t { Remark, Warning, Error };

struct KJIT_EXPORT Diagnostic {
  struct Note {
    Location location;
    std::string message;
  };

  Severity severity = Severity::Error;
  DiagnosticName name;
  Location location;
  std::string message;
  std::vector<Note> notes;

  static Diagnostic error(DiagnosticName name, Location location,
                          std::string message);

  bool isRemark() const { return severity == Severity::Remark; }

  /// `file:line:column: error: message [name]`, the line and a caret, then
  /// the notes likewise. It ends in a newline.
  std::string render() const;
};

/// A fault in the user's kernel, inputs or environment. `what()` is the
/// rendered diagnostics.
class KJIT_EXPORT Error : public std::runtime_error {
public:
  explicit Error(std::vector<Diagnostic> diagnostics);
  explicit Error(Diagnostic diagnostic);
  Error(DiagnosticName name, Location location, std::string message);
  Error(DiagnosticName name, SourceRange range, std::string message);
  /// For a fault that has no place in a file.
  Error(DiagnosticName name, std::string message);

  const std::vector<Diagnostic> &diagnostics() const { return reported; }

private:
  std::vector<Diagnostic> reported;
};

/// A fault in kjit itself.
class KJIT_EXPORT InternalError : public std::logic_error {
public:
  using std::logic_error::logic_error;
};

} // namespace kjit

#endif // KJIT_SUPPORT_DIAGNOSTICS_H
