#include "kjit/Compiler/Defaults.h"

#include "kjit/Compiler/Specialization.h"
#include "kjit/Support/Text.h"

#include <cstdlib>

using namespace kjit;

static std::string_view variable(const char *name) {
  const char *text = std::getenv(name);
  return text ? text : "";
}

std::optional<unsigned> kjit::parseOptLevel(std::string_view text) {
  if (text.size() != 1 || text[0] < '0' || text[0] > '3')
    return std::nullopt;
  return text[0] - '0';
}

unsigned kjit::defaultOptLevel() {
  std::string_view text = variable("KJIT_OPT");
  if (text.empty())
    return CompileOptions().optLevel;
  if (std::optional<unsigned> level = parseOptLevel(text))
    return *level;
  throw Error("bad-opt-level"_diag,
              concat("KJIT_OPT is '", text, "'; set it to 0, 1, 2 or 3"));
}

bool kjit::isCheckedByDefault() {
  std::string_view text = variable("KJIT_CHECKED");
  if (!text.empty() && text != "0" && text != "1")
    throw Error("bad-checked-setting"_diag,
                concat("KJIT_CHECKED is '", text, "'; set it to 0 or 1"));
  return text == "1";
}
