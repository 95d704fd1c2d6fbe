#include "kjit/Types/ScalarType.h"

#include <algorithm>
#include <ostream>
#include <vector>

using namespace kjit;

// In the order of `TimeUnit`.
static constexpr std::array<std::string_view, 14> unitSymbols{
    "", "Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns", "ps", "fs", "as"};

std::string_view kjit::symbolOf(TimeUnit unit) {
  return unitSymbols[size_t(unit)];
}

std::optional<TimeUnit> kjit::timeUnitOf(std::string_view symbol) {
  const auto *found = std::ranges::find(unitSymbols, symbol);
  if (found == unitSymbols.end())
    return std::nullopt;
  return TimeUnit(found - unitSymbols.begin());
}

std::span<const ScalarType> dtype::allWithTimes() {
  static const std::vector<ScalarType> types = [] {
    std::vector<ScalarType> list(all.begin(), all.end());
    for (ScalarType time : {timedelta64, datetime64})
      for (size_t unit = 0; unit < unitSymbols.size(); ++unit)
        list.push_back(time.withUnit(TimeUnit(unit)));
    return list;
  }();
  return types;
}

static std::string unitSuffix(TimeUnit unit) {
  return unit == TimeUnit::Generic ? ""
                                   : "[" + std::string(symbolOf(unit)) + "]";
}

std::string ScalarType::name() const {
  if (isBool())
    return "bool";
  constexpr std::array families{"",        "uint",      "int",     "float",
                                "complex", "timedelta", "datetime"};
  return (isBrainFloat ? "bfloat" : families[size_t(kind)]) +
         std::to_string(bits()) + unitSuffix(unit);
}

std::optional<ScalarType> ScalarType::fromName(std::string_view name) {
  for (ScalarType type : dtype::allWithTimes())
    if (type.name() == name)
      return type;
  return std::nullopt;
}

char ScalarType::kindLetter() const {
  return isBrainFloat ? 'V' : "buifcmM"[size_t(kind)];
}

std::string ScalarType::code() const {
  return kindLetter() + std::to_string(bytes) + unitSuffix(unit);
}

std::optional<ScalarType> ScalarType::fromTypeString(std::string_view text) {
  if (text.size() < 3 || text[0] == '>' || (text[1] == 'V' && text[0] != '<'))
    return std::nullopt;
  for (ScalarType type : dtype::allWithTimes())
    if (type.kindLetter() == text[1] && type.code() == text.substr(1))
      return type;
  return std::nullopt;
}

std::ostream &kjit::operator<<(std::ostream &out, ScalarType type) {
  return out << type.name();
}
