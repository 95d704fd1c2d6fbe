#include "Explanation.h"

#include "kjit/Compiler/Explanation.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

using namespace kjit;

nb::object python::toExplanation(const std::vector<Diagnostic> &findings) {
  nb::module_ classes = nb::module_::import_("kjit._runtime.explanation");
  nb::list all;
  for (const Diagnostic &finding : findings) {
    nb::list notes;
    for (const auto &[place, message] : finding.notes)
      notes.append(
          classes.attr("Note")(message, place.file, place.line, place.column));
    const Location &place = finding.location;
    all.append(classes.attr("Finding")(finding.name.text, finding.message,
                                       place.file, place.line, place.column,
                                       !finding.isRemark(), nb::tuple(notes)));
  }
  return classes.attr("Explanation")(all, renderFindings(findings));
}
