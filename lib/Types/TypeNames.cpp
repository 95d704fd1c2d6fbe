#include "kjit/Types/TypeNames.h"

using namespace kjit;
using namespace kjit::dtype;

/// `own`, and the names on which Numba and NumPy agree.
static std::vector<TypeName> withSharedNames(std::vector<TypeName> own) {
  own.insert(own.end(), {{"bool_", boolean},
                         {"short", int16},
                         {"ushort", uint16},
                         {"intc", int32},
                         {"uintc", uint32},
                         {"int_", int64},
                         {"uint", uint64},
                         {"intp", int64},
                         {"uintp", uint64},
                         {"ulong", uint64},
                         {"longlong", int64},
                         {"ulonglong", uint64},
                         {"double", float64}});
  for (ScalarType type : all)
    if (type != bfloat16)
      own.push_back({type.name(), type});
  return own;
}

std::vector<TypeName> kjit::numbaTypeNames() {
  std::vector<TypeName> names = withSharedNames({{"boolean", boolean},
                                                 {"bfloat16", bfloat16},
                                                 {"byte", uint8},
                                                 {"char", int8},
                                                 {"uchar", uint8},
                                                 {"long_", int64},
                                                 {"size_t", uint64},
                                                 {"ssize_t", int64}});
  for (ScalarType type : all)
    if (type != bfloat16)
      names.push_back({type.code(), type});
  return names;
}

std::vector<TypeName> kjit::numpyTypeNames() {
  return withSharedNames({{"byte", int8},
                          {"ubyte", uint8},
                          {"long", int64},
                          {"half", float16},
                          {"single", float32},
                          {"csingle", complex64},
                          {"cdouble", complex128}});
}

std::vector<TypeName> kjit::typeNamesInC() {
  return {{"char", int8},        {"short", int16},    {"int", int32},
          {"long", int64},       {"longlong", int64}, {"uchar", uint8},
          {"ushort", uint16},    {"uint", uint32},    {"ulong", uint64},
          {"ulonglong", uint64}, {"float", float32},  {"double", float64}};
}
