#include "kjit/Types/Signature.h"

#include "kjit/Support/Text.h"
#include "kjit/Types/Compound.h"

using namespace kjit;

std::ostream &kjit::operator<<(std::ostream &out, const ParameterType &type) {
  if (type.compound)
    out << *type.compound;
  else
    out << type.element;
  if (!type.rank)
    return out;
  if (*type.rank == 0)
    return out << "[()]";
  std::vector<std::string_view> axes(*type.rank, ":");
  if (type.layout == Layout::C)
    axes.back() = "::1";
  else if (type.layout == Layout::Fortran)
    axes.front() = "::1";
  return out << "[" << join(axes) << "]";
}
