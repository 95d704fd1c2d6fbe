#include "kjit/Compiler/Defaults.h"

#include "kjit/Support/Settings.h"

using namespace kjit;

std::optional<unsigned> kjit::parseOptLevel(std::string_view text) {
  if (text.size() != 1 || text[0] < '0' || text[0] > '3')
    return std::nullopt;
  return text[0] - '0';
}

unsigned kjit::defaultOptLevel() { return settings::opt.read(parseOptLevel); }

Checking kjit::defaultChecking() {
  if (settings::checked.text().empty())
    return Checking::Indices;
  return settings::checked.isOn() ? Checking::Full : Checking::Off;
}
