#include "kjit/ABI/JitOptions.h"

#include "kjit/Support/Text.h"

#include "llvm/ADT/StringSwitch.h"

#include <algorithm>

using namespace kjit;
using Kind = PlainValue::Kind;
using Refusal = JitOption::Refusal;

template <bool FunctionOptions::*Flag>
static Refusal setFlag(FunctionOptions &options, const PlainValue &value) {
  options.*Flag = value.isTrue();
  return {};
}

static Refusal setInline(FunctionOptions &options, const PlainValue &value) {
  options.alwaysInline |=
      value.kind == Kind::Text ? value.text == "always" : value.number.isTrue();
  return {};
}

static Refusal setPromotion(FunctionOptions &options, const PlainValue &value) {
  if (value.text != "numba" && value.text != "numpy")
    return "promotion is 'numba' or 'numpy'";
  options.numpyPromotion = value.text == "numpy";
  return {};
}

/// `32` or `(256, 2)`. A false value sets no limit.
static Refusal setLimits(std::string_view name, std::span<unsigned> limits,
                         const PlainValue &value) {
  if (!value.isTrue())
    return {};
  std::span given =
      value.kind == Kind::Tuple ? std::span(value.items) : std::span(&value, 1);
  std::string rule = concat("'", name, "' takes at most ",
                            counted(limits.size(), "positive integer"));
  if (given.size() > limits.size()) {
    std::string words(name);
    std::ranges::replace(words, '_', ' ');
    return concat("Got ", given.size(), " ", words, ": ", rule);
  }
  for (size_t index = 0; index < given.size(); ++index) {
    int64_t limit = given[index].integer().value_or(0);
    if (limit <= 0 || limit > INT32_MAX)
      return rule;
    limits[index] = unsigned(limit);
  }
  return {};
}

static Refusal setCarveout(FunctionOptions &options, const PlainValue &value) {
  std::optional<int64_t> percent =
      llvm::StringSwitch<std::optional<int64_t>>(value.text)
          .CaseLower("default", -1)
          .CaseLower("maxl1", 0)
          .CaseLower("maxshared", 100)
          .Default(value.integer());
  if (!percent)
    return "Invalid carveout value; give 'MaxL1', 'MaxShared', 'default' or a "
           "percentage";
  if (*percent < -1 || *percent > 100)
    return concat("shared_memory_carveout must be between -1 and 100, not ",
                  *percent);
  options.sharedCarveout = int(*percent);
  return {};
}

std::span<const JitOption> kjit::jitOptions() {
  using Options = FunctionOptions;
  static const PlainValue no = PlainValue::of(Scalar::ofBool(false));
  static const JitOption all[] = {
      {"device", no},
      {"debug", no, setFlag<&Options::debug>},
      {"boundscheck",
       {},
       [](Options &options, const PlainValue &value) -> Refusal {
         if (value.kind != Kind::None)
           options.boundscheck = value.isTrue();
         return {};
       }},
      {"opt", PlainValue::of(Scalar::ofBool(true)),
       setFlag<&Options::optimise>},
      {"fastmath", no, setFlag<&Options::fastmath>},
      {"promotion", PlainValue::ofText("numba"), setPromotion},
      {"lineinfo", no, setFlag<&Options::lineinfo>},
      {"inline", PlainValue::ofText("never"), setInline},
      {"forceinline", no,
       [](Options &options, const PlainValue &value) -> Refusal {
         options.alwaysInline |= value.isTrue();
         return {};
       }},
      {"link", {Kind::Tuple}},
      {"lto", no, setFlag<&Options::lto>},
      {"extensions", {Kind::Tuple}},
      {"max_registers",
       {},
       [](Options &options, const PlainValue &value) {
         return setLimits("max_registers", {&options.maxRegisters, 1}, value);
       }},
      {"launch_bounds",
       {},
       [](Options &options, const PlainValue &value) {
         return setLimits("launch_bounds", options.launchBounds, value);
       }},
      {"shared_memory_carveout", {}, setCarveout},
      {"cache", no},
      {"nogil", no},
      {"nopython", no}};
  return all;
}

const JitOption *kjit::findJitOption(std::string_view name) {
  std::span<const JitOption> all = jitOptions();
  auto found = std::ranges::find(all, name, &JitOption::name);
  return found == all.end() ? nullptr : &*found;
}
