#include "Arguments.h"

#include "Console.h"
#include "Numbers.h"
#include "kjit/Host/Launch/Overloads.h"
#include "kjit/Support/Text.h"
#include "kjit/Types/Time.h"

#include <filesystem>
#include <map>

using namespace kjit;
using namespace kjit::command;

[[noreturn]] static void refuse(std::string_view text, std::string_view why) {
  throw UsageError(concat("cannot read the argument '", text, "': ", why));
}

static ScalarType parseType(std::string_view text, std::string_view name) {
  std::optional<ScalarType> type = ScalarType::fromName(name);
  if (!type)
    refuse(text,
           concat("'", name, "' is not one of the types ", join(dtype::all)));
  return *type;
}

/// `rest` is `PATH:TYPE[SHAPE]`, and the path may hold any character.
static ArraySpec parseOutput(std::string_view text, std::string_view rest) {
  size_t colon = rest.rfind(':');
  // The type of a time has brackets of its own.
  size_t bracket = rest.rfind('[');
  std::optional<std::vector<int64_t>> shape;
  if (bracket != rest.npos && bracket > colon && rest.ends_with(']'))
    shape = parseIntegers(rest.substr(bracket + 1, rest.size() - bracket - 2));
  if (!shape || colon == 0)
    refuse(text, "an output has a path, a type and a shape, as in "
                 "out:y.npy:float32[4,5]");
  return {ArraySpec::Mode::Out, std::string(rest.substr(0, colon)),
          parseType(text, rest.substr(colon + 1, bracket - colon - 1)), *shape};
}

static Scalar parseTypedScalar(std::string_view text, ScalarType type,
                               std::string_view digits) {
  if (type.isTime()) {
    std::optional<Scalar> time = parseTime(digits, type);
    if (!time)
      refuse(text, "write a time as in datetime64[s]:2005-02-25T03:30:00, "
                   "timedelta64[D]:7 or datetime64[D]:NaT");
    return *time;
  }
  std::optional<Scalar> number = parseNumber(digits);
  if (!number)
    refuse(text, concat("'", digits, "' is not a number"));
  std::optional<Scalar> value = convert(*number, type);
  if (!value)
    throw Error("number-out-of-range"_diag,
                concat("in the argument '", text, "', ", type, " cannot hold ",
                       digits));
  return *value;
}

ArgumentSpec command::parseArgument(std::string_view text) {
  size_t colon = text.find(':');
  if (colon == text.npos)
    if (std::optional<Scalar> number = parseNumber(text))
      return PlainNumber{*number};
  if (colon != text.npos && colon + 1 < text.size()) {
    std::string_view prefix = text.substr(0, colon);
    std::string_view rest = text.substr(colon + 1);
    if (prefix == "in")
      return ArraySpec{ArraySpec::Mode::In, std::string(rest)};
    if (prefix == "inout")
      return ArraySpec{ArraySpec::Mode::InOut, std::string(rest)};
    if (prefix == "out")
      return parseOutput(text, rest);
    if (std::optional<ScalarType> type = ScalarType::fromName(prefix))
      return parseTypedScalar(text, *type, rest);
  }
  refuse(text, "write in:x.npy, inout:x.npy, out:y.npy:float32[4,5], a typed "
               "scalar such as float32:2.5, or a number");
}

/// One spelling for all the paths of a file. A pipe has only its own.
static std::string identityOf(const std::string &path) {
  std::error_code failure;
  std::string resolved = std::filesystem::canonical(path, failure);
  return failure ? path : resolved;
}

ArgumentSet::ArgumentSet(std::span<const ArgumentSpec> specs) {
  std::map<std::string, size_t> inputs;
  auto arrayFor = [&](const ArraySpec &spec) -> Array & {
    if (spec.mode == ArraySpec::Mode::Out)
      return arrays.emplace_back(Array{HostArray(spec.element, spec.shape)});
    auto [input, isNew] = inputs.emplace(identityOf(spec.path), arrays.size());
    if (isNew) {
      NpyFile file = readNpy(spec.path);
      arrays.push_back({std::move(file.array), file.byteOrder});
    }
    return arrays[input->second];
  };

  for (const ArgumentSpec &spec : specs) {
    if (const auto *plain = std::get_if<PlainNumber>(&spec)) {
      markWeak(weak, arguments.size());
      arguments.emplace_back(plain->value);
      continue;
    }
    const auto *arraySpec = std::get_if<ArraySpec>(&spec);
    if (!arraySpec) {
      arguments.emplace_back(std::get<Scalar>(spec));
      continue;
    }
    Array &array = arrayFor(*arraySpec);
    if (arraySpec->mode != ArraySpec::Mode::In)
      array.outputPath = arraySpec->path;
    array.uses.push_back(arguments.size());
    const auto &host = std::get<HostArray>(array.data);
    arguments.emplace_back(ArrayView::contiguous(
        0, host.element(), host.shape(), host.order(), host.record()));
  }
}

std::vector<std::string> ArgumentSet::outputPaths() const {
  std::vector<std::string> paths;
  for (const Array &array : arrays)
    if (array.outputPath)
      paths.push_back(*array.outputPath);
  return paths;
}

void ArgumentSet::moveTo(const std::shared_ptr<Device> &device) {
  for (Array &array : arrays) {
    DeviceArray copy(device, std::get<HostArray>(array.data));
    for (size_t position : array.uses)
      arguments[position] = copy.view();
    array.data = std::move(copy);
  }
}

void ArgumentSet::convertTo(const Signature &signature) {
  convertArguments(arguments, signature);
}

std::vector<OutputFile> ArgumentSet::outputs() const {
  std::vector<OutputFile> files;
  for (const Array &array : arrays)
    if (array.outputPath)
      files.push_back({*array.outputPath,
                       encodeNpy(std::get<DeviceArray>(array.data).toHost(),
                                 array.byteOrder)});
  return files;
}
