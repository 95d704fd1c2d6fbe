#include "kjit/Support/ScalarType.h"

#include <ostream>

using namespace kjit;

std::string ScalarType::name() const {
  if (isBool())
    return "bool";
  const char *family = isUnsigned() ? "uint"
                       : isSigned() ? "int"
                       : isFloat()  ? "float"
                                    : "complex";
  return family + std::to_string(bits());
}

std::optional<ScalarType> ScalarType::fromName(std::string_view name) {
  for (ScalarType type : dtype::all)
    if (type.name() == name)
      return type;
  return std::nullopt;
}

std::ostream &kjit::operator<<(std::ostream &out, ScalarType type) {
  return out << type.name();
}
