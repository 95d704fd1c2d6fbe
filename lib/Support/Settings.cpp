#include "kjit/Support/Settings.h"

#include "kjit/Support/Text.h"

#include "llvm/ADT/StringRef.h"

#include <cstdlib>

using namespace kjit;
using namespace kjit::settings;

static std::optional<uint64_t> parseNumber(llvm::StringRef text) {
  uint64_t number = 0;
  return text.getAsInteger(10, number) ? std::nullopt : std::optional(number);
}

std::string Setting::text() const {
  const char *value = std::getenv(name);
  return std::string(value && *value ? value : fallback);
}

void Setting::refuse() const {
  throw Error(refusal, concat(name, " is '", text(), "'; set it to ", allowed));
}

bool Switch::isOn() const {
  std::string value = text();
  if (value != "0" && value != "1")
    refuse();
  return value == "1";
}

std::optional<uint64_t> Bytes::read() const {
  std::string value = text();
  std::optional<uint64_t> number = parseNumber(value);
  if (!number && !value.empty())
    refuse();
  return number;
}

uint64_t Integer::read() const {
  return parseNumber(text()).value_or(parseNumber(fallback).value_or(0));
}

const Setting &settings::named(std::string_view name) {
  static constexpr const Setting *all[] = {
#define KJIT_SETTING(Type, identifier, ...) &identifier,
#include "kjit/Support/Settings.def"
  };
  for (const Setting *setting : all)
    if (setting->name == name)
      return *setting;
  throw InternalError(concat("no setting is named ", name));
}
