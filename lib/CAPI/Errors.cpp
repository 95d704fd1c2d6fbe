#include "Boundary.h"

#include "kjit/Host/Core/KernelError.h"
#include "kjit/Support/Text.h"

using namespace kjit;
using namespace kjit::capi;

// NOLINTNEXTLINE(readability-identifier-naming)
struct kjit_error {
  explicit kjit_error(const Error &error)
      : text(error.what()), diagnostics(error.diagnostics()) {}
  explicit kjit_error(const KernelError &error)
      : kjit_error(static_cast<const Error &>(error)) {
    raised = error.details();
    const Dim3 &block = raised.block;
    const Dim3 &thread = raised.thread;
    exception = {raised.exception.c_str(),
                 raised.message.c_str(),
                 {block.x, block.y, block.z},
                 {thread.x, thread.y, thread.z}};
  }

  std::string text;
  DiagnosticList diagnostics;
  KernelError::Details raised;
  std::optional<kjit_exception> exception;
};

DiagnosticList::DiagnosticList(std::vector<Diagnostic> diagnostics)
    : owned(std::move(diagnostics)) {
  for (const Diagnostic &diagnostic : owned) {
    auto add = [&](kjit_severity severity, const auto &part) {
      const Location &place = part.location;
      // A name is a whole string literal, and so ends in a null.
      views.push_back({severity, diagnostic.name.text.data(), // NOLINT
                       part.message.c_str(), place.file.c_str(), place.line,
                       place.column});
    };
    add(diagnostic.severity == Severity::Error ? KJIT_ERROR : KJIT_WARNING,
        diagnostic);
    for (const Diagnostic::Note &note : diagnostic.notes)
      add(KJIT_NOTE, note);
  }
}

/// It stands ready, for when there is no memory to make another.
static kjit_error outOfMemory(Error("out-of-memory"_diag,
                                    "the host is out of memory"));

static kjit_error *internalError(std::string_view what) {
  return new kjit_error(
      Error("internal"_diag, concat("a fault in kjit itself: ", what)));
}

kjit_error *capi::currentError() noexcept {
  try {
    try {
      throw;
    } catch (const KernelError &error) {
      return new kjit_error(error);
    } catch (const Error &error) {
      return new kjit_error(error);
    } catch (const std::bad_alloc &) {
      return &outOfMemory;
    } catch (const std::exception &error) {
      return internalError(error.what());
    } catch (...) {
      return internalError("an unknown exception");
    }
  } catch (...) {
    return &outOfMemory;
  }
}

void capi::throwNull(const char *name) {
  throw Error("null-argument"_diag, concat("'", name, "' must not be NULL"));
}

int kjit_api_version() { return KJIT_API_VERSION; }
const char *kjit_version() { return KJIT_VERSION; }

const char *kjit_error_text(const kjit_error *error) {
  return error ? error->text.c_str() : "";
}

const kjit_diagnostic *kjit_error_diagnostic(const kjit_error *error,
                                             size_t index) {
  return error ? error->diagnostics.at(index) : nullptr;
}

const kjit_exception *kjit_error_exception(const kjit_error *error) {
  return error && error->exception ? &*error->exception : nullptr;
}

void kjit_error_free(kjit_error *error) {
  if (error != &outOfMemory)
    delete error;
}
