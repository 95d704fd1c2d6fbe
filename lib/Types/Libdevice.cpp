#include "kjit/Types/Libdevice.h"

#include "llvm/ADT/StringExtras.h"

using namespace kjit;
using dtype::float32, dtype::float64, dtype::int16, dtype::int32, dtype::int64;

namespace {
struct Table {
  /// `names` has spaces between them, and `suffix` follows each.
  void add(const std::string &names, const std::string &suffix,
           const LibdeviceFunction &function) {
    for (llvm::StringRef name : llvm::split(names, ' '))
      functions.emplace(name.str() + suffix, function);
  }

  std::map<std::string, LibdeviceFunction, std::less<>> functions;
};
} // namespace

/// Those with a float64 version, and a float32 one whose name ends in "f".
static void addMath(Table &t, ScalarType real) {
  std::string f = real == float32 ? "f" : "";
  t.add("acos acosh asin asinh atan atanh cbrt ceil cos cosh cospi erf erfc "
        "erfcinv erfcx erfinv exp exp10 exp2 expm1 fabs floor j0 j1 lgamma log "
        "log10 log1p log2 logb nearbyint normcdf normcdfinv rcbrt rint round "
        "rsqrt sin sinh sinpi sqrt tan tanh tgamma trunc y0 y1",
        f, {{real}, {real}});
  t.add("atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder", f,
        {{real, real}, {real}});
  t.add("fma", f, {{real, real, real}, {real}});
  t.add("jn yn", f, {{int32, real}, {real}});
  t.add("ldexp powi scalbn", f, {{real, int32}, {real}});
  t.add("ilogb", f, {{real}, {int32}});
  t.add("llrint llround", f, {{real}, {int64}});
  t.add("frexp", f, {{real}, {real, int32}});
  t.add("modf", f, {{real}, {real, real}});
  t.add("remquo", f, {{real, real}, {real, int32}});
  t.add("sincos sincospi", f, {{real}, {real, real}, /*returnsVoid=*/true});
  t.add(f.empty() ? "isfinite isinf isnan signbit"
                  : "finite isinf isnan signbit",
        f.empty() ? "d" : f, {{real}, {int32}});
}

static void addFastMath(Table &t) {
  t.add("fast_cosf fast_exp10f fast_expf fast_log10f fast_log2f fast_logf "
        "fast_sinf fast_tanf frsqrt_rn saturatef",
        "", {{float32}, {float32}});
  t.add("fast_fdividef fast_powf", "", {{float32, float32}, {float32}});
  t.add("fast_sincosf", "", t.functions.at("sincosf"));
}

/// Those whose name ends in a rounding mode.
static void addRounded(Table &t, const std::string &mode) {
  t.add("frcp fsqrt", mode, {{float32}, {float32}});
  t.add("drcp dsqrt", mode, {{float64}, {float64}});
  t.add("fadd fdiv fmul fsub", mode, {{float32, float32}, {float32}});
  t.add("dadd ddiv dmul", mode, {{float64, float64}, {float64}});
  t.add("fmaf", mode, {{float32, float32, float32}, {float32}});
  t.add("fma", mode, {{float64, float64, float64}, {float64}});
  t.add("double2float", mode, {{float64}, {float32}});
  t.add("float2int float2uint", mode, {{float32}, {int32}});
  t.add("float2ll float2ull", mode, {{float32}, {int64}});
  t.add("double2int double2uint", mode, {{float64}, {int32}});
  t.add("double2ll double2ull", mode, {{float64}, {int64}});
  t.add("int2float uint2float", mode, {{int32}, {float32}});
  t.add("ll2float ull2float", mode, {{int64}, {float32}});
  t.add("ll2double ull2double", mode, {{int64}, {float64}});
}

static void addCasts(Table &t) {
  t.add("int2double uint2double", "_rn", {{int32}, {float64}});
  t.add("float2half", "_rn", {{float32}, {int16}});
  t.add("half2float", "", {{int16}, {float32}});
  t.add("float_as_int", "", {{float32}, {int32}});
  t.add("int_as_float", "", {{int32}, {float32}});
  t.add("double_as_longlong", "", {{float64}, {int64}});
  t.add("longlong_as_double", "", {{int64}, {float64}});
  t.add("double2hiint double2loint", "", {{float64}, {int32}});
  t.add("hiloint2double", "", {{int32, int32}, {float64}});
}

static void addIntegers(Table &t) {
  t.add("abs brev clz ffs popc", "", {{int32}, {int32}});
  t.add("brevll llabs", "", {{int64}, {int64}});
  t.add("clzll ffsll popcll", "", {{int64}, {int32}});
  t.add("hadd max min mul24 mulhi rhadd uhadd umax umin umul24 umulhi urhadd",
        "", {{int32, int32}, {int32}});
  t.add("llmax llmin mul64hi ullmax ullmin umul64hi", "",
        {{int64, int64}, {int64}});
  t.add("byte_perm sad usad", "", {{int32, int32, int32}, {int32}});
}

const std::map<std::string, LibdeviceFunction, std::less<>> &
kjit::libdeviceFunctions() {
  static const Table table = [] {
    Table t;
    addMath(t, float64);
    addMath(t, float32);
    addFastMath(t);
    for (const char *mode : {"_rn", "_rz", "_ru", "_rd"})
      addRounded(t, mode);
    addCasts(t);
    addIntegers(t);
    return t;
  }();
  return table.functions;
}
