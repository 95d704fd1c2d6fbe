// Python's way to the table of environment variables, and to the cores' count.

#include "Bindings.h"

#include "kjit/Host/Core/Cores.h"
#include "kjit/Support/Settings.h"

using namespace kjit;

void python::bindEnvironment(nb::module_ &module) {
  module.def("text_setting", [](const char *name) {
    // A path need not be UTF-8.
    return nb::steal(
        PyUnicode_DecodeFSDefault(settings::named(name).text().c_str()));
  });
  module.def("integer_setting", [](const char *name) {
    return settings::Integer{settings::named(name)}.read();
  });
  module.def("count_cores", countCores);
}
