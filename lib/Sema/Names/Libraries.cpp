#include "Names/Libraries.h"

#include "Builtins/Builtins.h"
#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"

#include <limits>
#include <numbers>

using namespace kjit;
using namespace kjit::sema;
using Members = llvm::StringMap<Type>;

/// NumPy's short code: "f4".
static std::string codeOf(ScalarType type) {
  return concat("buifc"[size_t(type.kind)], unsigned(type.bytes));
}

static void addTypes(Members &members) {
  for (ScalarType type : dtype::all) {
    members["numpy." + type.name()] = Type::ofDType(type);
    members["numba." + type.name()] = Type::ofDType(type);
    members["numba.cuda." + type.name()] = Type::ofDType(type);
    members["numba." + codeOf(type)] = Type::ofDType(type);
  }
  const std::pair<const char *, ScalarType> otherNames[] = {
      {"bool_", dtype::boolean},  {"byte", dtype::uint8},
      {"short", dtype::int16},    {"ushort", dtype::uint16},
      {"intc", dtype::int32},     {"uintc", dtype::uint32},
      {"int_", dtype::int64},     {"uint", dtype::uint64},
      {"intp", dtype::int64},     {"uintp", dtype::uint64},
      {"longlong", dtype::int64}, {"ulonglong", dtype::uint64},
      {"double", dtype::float64}};
  for (auto [name, type] : otherNames)
    for (const char *library : {"numpy.", "numba."})
      members[concat(library, name)] = Type::ofDType(type);
  // The two libraries disagree on the sign of a byte.
  members["numpy.byte"] = Type::ofDType(dtype::int8);
  members["numpy.ubyte"] = Type::ofDType(dtype::uint8);
  members["numpy.single"] = Type::ofDType(dtype::float32);
  members["numba.boolean"] = Type::ofDType(dtype::boolean);
  for (const char *name : {"numba.void", "numba.none"})
    members[name] = Type::ofText(Type::Kind::Library, "numba.void");
}

template <typename Float>
static void addFloatLimits(Members &members, ScalarType type) {
  using Limits = std::numeric_limits<Float>;
  const std::pair<const char *, Float> values[] = {{"max", Limits::max()},
                                                   {"min", Limits::lowest()},
                                                   {"eps", Limits::epsilon()},
                                                   {"tiny", Limits::min()}};
  for (auto [name, value] : values)
    members[concat(limitsOf(type).text, ".", name)] =
        Type::ofConstant(Scalar::ofFloat(type, value), /*weak=*/false);
}

static void addConstants(Members &members) {
  auto real = [](double value) {
    return Type::ofConstant(Scalar::ofFloat(dtype::float64, value), true);
  };
  auto integer = [](WideInt value) {
    ScalarType type = value > INT64_MAX ? dtype::uint64 : dtype::int64;
    return Type::ofConstant(Scalar::ofInteger(type, int64_t(value)), true);
  };
  for (std::string library : {"math.", "numpy."}) {
    members[library + "pi"] = real(std::numbers::pi);
    members[library + "e"] = real(std::numbers::e);
    members[library + "inf"] = real(std::numeric_limits<double>::infinity());
    members[library + "nan"] = real(std::numeric_limits<double>::quiet_NaN());
  }
  members["math.tau"] = real(2 * std::numbers::pi);
  members["numpy.newaxis"] = Type();
  members["builtins.Ellipsis"] = Type{.kind = Type::Kind::Ellipsis};
  members["numba.cuda.warpsize"] =
      Type::ofConstant(Scalar::ofInteger(dtype::int32, 32), true);

  addFloatLimits<float>(members, dtype::float32);
  addFloatLimits<double>(members, dtype::float64);
  for (ScalarType type : dtype::all) {
    if (type.isInteger()) {
      members[limitsOf(type).text + ".min"] = integer(lowestOf(type));
      members[limitsOf(type).text + ".max"] = integer(highestOf(type));
    }
  }
}

/// The members that are not functions, and so are not builtins.
static const Members &knownValues() {
  static const Members table = [] {
    Members members;
    addTypes(members);
    addConstants(members);
    for (const char *name :
         {"ArithmeticError", "AssertionError", "AttributeError", "Exception",
          "FloatingPointError", "IndexError", "KeyError", "LookupError",
          "MemoryError", "NotImplementedError", "OverflowError", "RuntimeError",
          "StopIteration", "TypeError", "ValueError", "ZeroDivisionError"})
      members[concat("builtins.", name)] =
          Type::ofText(Type::Kind::ExceptionClass, name);

    const std::pair<const char *, const char *> aliases[] = {
        {"kjit", "numba"},
        {"numba.types", "numba"},
        {"numba.core.types", "numba"},
        {"numba.cuda.types", "numba"},
        {"numba.cuda", "numba.cuda"},
        {"numba.cuda.jit", "numba.cuda.jit"},
        {"numba.prange", "builtins.range"},
        {"numba.njit", "numba.jit"},
        {"numba.jit", "numba.jit"},
        {"numba.extending.register_jitable", "numba.jit"}};
    for (auto [alias, path] : aliases)
      members[alias] = Type::ofText(Type::Kind::Library, path);
    return members;
  }();
  return table;
}

bool sema::isKnownLibrary(std::string_view topLevelName) {
  return llvm::is_contained({"numba", "kjit", "numpy", "math", "builtins"},
                            topLevelName);
}

static Type valueAt(std::string path) {
  auto found = knownValues().find(path);
  return found != knownValues().end()
             ? found->second
             : Type::ofText(Type::Kind::Library, std::move(path));
}

Type sema::libraryMember(const Type &library, std::string_view name) {
  return valueAt(concat(library.text, ".", name));
}

Type sema::libraryAt(std::string_view path) {
  size_t dot = path.rfind('.');
  if (dot == std::string_view::npos)
    return valueAt(std::string(path));
  return libraryMember(libraryAt(path.substr(0, dot)), path.substr(dot + 1));
}

std::optional<Type> sema::knownMember(const Type &library,
                                      std::string_view name) {
  std::string path = concat(library.text, ".", name);
  if (knownValues().contains(path) ||
      llvm::is_contained(builtinsUnder(library.text), name))
    return valueAt(path);
  return std::nullopt;
}

Type sema::resolveGlobal(
    Resolver &resolver, std::string_view name, SourceRange use,
    llvm::function_ref<std::vector<std::string>()> locals) {
  if (std::optional<Type> value = resolver.lookup(name, use))
    return *value;
  Type builtins = libraryAt("builtins");
  if (std::optional<Type> value = knownMember(builtins, name))
    return *value;
  // Python has these, so they are unsupported rather than unknown.
  for (const char *other :
       {"all",    "any",     "bin",     "bytes", "chr",   "dict",  "filter",
        "format", "getattr", "hasattr", "hash",  "hex",   "input", "isinstance",
        "iter",   "list",    "map",     "next",  "open",  "ord",   "repr",
        "set",    "sorted",  "str",     "sum",   "tuple", "type"})
    if (name == other)
      return libraryMember(builtins, name);

  std::vector<std::string> known =
      locals ? locals() : std::vector<std::string>();
  llvm::append_range(known, resolver.names());
  llvm::append_range(known, builtinsUnder("builtins"));
  throw Error(
      "unknown-name"_diag, use,
      concat("name '", name, "' is not defined", suggestion(name, known)));
}

std::optional<Type> sema::resolveMember(const Type &object,
                                        std::string_view name,
                                        SourceRange use) {
  if (object.is(Type::Kind::Library))
    return libraryMember(object, name);
  if (!object.is(Type::Kind::Module))
    return std::nullopt;
  if (std::optional<Type> member = object.module->lookup(name, use))
    return member;
  throw Error("unknown-attribute"_diag, use,
              concat(object, " has no attribute '", name, "'",
                     suggestion(name, object.module->names())));
}

std::optional<ScalarType> sema::asDType(const Type &value) {
  if (value.is(Type::Kind::DType))
    return value.element;
  if (!value.is(Type::Kind::String) && !value.is(Type::Kind::Library))
    return std::nullopt;
  std::string_view name = displayName(value.text);
  const std::pair<const char *, ScalarType> pythonTypes[] = {
      {"int", dtype::int64},
      {"float", dtype::float64},
      {"complex", dtype::complex128}};
  for (auto [python, type] : pythonTypes)
    if (name == python)
      return type;
  for (ScalarType type : dtype::all)
    if (name == type.name() || name == codeOf(type))
      return type;
  return std::nullopt;
}

Type sema::limitsOf(ScalarType type) {
  return Type::ofText(
      Type::Kind::Library,
      concat(type.isInteger() ? "numpy.iinfo(" : "numpy.finfo(", type, ")"));
}

std::string sema::suggestion(std::string_view name,
                             const std::vector<std::string> &candidates) {
  const std::string *best = nullptr;
  unsigned allowed =
      name.size() < 3 ? 0 : std::min<size_t>(name.size() / 4 + 1, 3);
  for (const std::string &candidate : candidates) {
    unsigned distance = llvm::StringRef(name).edit_distance_insensitive(
        candidate, /*AllowReplacements=*/true, allowed + 1);
    if (candidate != name &&
        (best ? distance < allowed : distance <= allowed)) {
      best = &candidate;
      allowed = distance;
    }
  }
  return best ? concat("; did you mean '", *best, "'?") : "";
}
