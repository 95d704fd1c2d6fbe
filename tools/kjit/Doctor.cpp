#include "Doctor.h"

#include "Console.h"
#include "Trial.h"
#include "kjit/Cuda/Machine.h"
#include "kjit/Cuda/Survey.h"
#include "kjit/Support/Text.h"

#include <iomanip>

using namespace kjit;
using namespace kjit::command;
using Part = cuda::Survey::Part;

namespace {
struct Trial {
  bool ran = false;
  std::string problem;
};

struct Findings {
  cuda::Survey survey = cuda::survey();
  /// That of `kjit run` on a GPU, and otherwise that of `kjit compile`.
  std::optional<PtxTarget> target;
  std::vector<std::string> reasons;
  std::string targetProblem;
  std::string device;
  Trial kernel;
  Trial linking;
};
} // namespace

static std::string problemOf(const std::function<void()> &work) {
  try {
    work();
    return {};
  } catch (const Error &error) {
    std::string text = error.what();
    return text.substr(0, text.find_last_not_of('\n') + 1);
  }
}

static Findings examine() {
  Findings found;
  std::shared_ptr<Device> device;
  found.kernel = {true, problemOf([&] {
                    // With a GPU at hand, falling back would hide its fault.
                    DeviceRequest request = defaultDeviceRequest();
                    if (request == DeviceRequest::Auto &&
                        !found.survey.gpus.empty())
                      request = DeviceRequest::Cuda;
                    device = selectDevice(request).device;
                    found.device = device->name();
                    runTrial(device, /*linksCuda=*/false);
                  })};
  if (device && device->kind() == DeviceKind::Cuda) {
    found.target = std::get<PtxTarget>(device->loader().target());
    found.reasons = device->loader().targetReasons();
    found.linking = {true,
                     problemOf([&] { runTrial(device, /*linksCuda=*/true); })};
    return found;
  }
  found.targetProblem = problemOf([&] {
    TargetChoice choice = cuda::chooseTargetForFile({});
    found.target = choice.target;
    found.reasons = choice.reasons;
  });
  return found;
}

static std::string asText(const Findings &found) {
  std::string text;
  auto row = [&](std::string_view name, std::string_view value) {
    constexpr int width = 15;
    std::istringstream lines{std::string(value)};
    for (std::string line; std::getline(lines, line); name = "")
      text += concat(std::left, std::setw(width), name, line, "\n");
  };
  auto part = [&](const Part &part) {
    std::string version = part.version.empty() ? "" : part.version + ", ";
    row(part.name, part.problem.empty() ? version + part.path : part.problem);
  };
  auto outcome = [](const Trial &trial) {
    return trial.problem.empty() ? "passed" : "failed\n" + trial.problem;
  };

  row("kjit", KJIT_VERSION);
  part(found.survey.driver);
  for (size_t index = 0; const auto &[name, capability] : found.survey.gpus)
    row(concat("GPU ", index++), concat(name, ", ", capability));
  row("GPU", found.survey.gpuProblem);
  for (const Part &component : found.survey.components)
    part(component);
  row("target",
      found.target ? concat(found.target->arch, ", PTX ", found.target->version,
                            "\n", join(found.reasons, "\n"))
                   : found.targetProblem);
  row("device", found.device);
  row("trial kernel", outcome(found.kernel));
  row("trial link",
      found.linking.ran ? outcome(found.linking) : "not tried: it needs a GPU");
  return text;
}

/// An empty text is null.
static std::string json(std::string_view text) {
  if (text.empty())
    return "null";
  std::string quoted = "\"";
  for (char byte : text) {
    if (byte == '"' || byte == '\\' || uint8_t(byte) < ' ')
      quoted += concat("\\u", std::hex, std::setfill('0'), std::setw(4),
                       unsigned(byte));
    else
      quoted += byte;
  }
  return quoted + "\"";
}

static std::string
object(std::initializer_list<std::pair<const char *, std::string>> members) {
  std::vector<std::string> items;
  for (const auto &[name, value] : members)
    items.push_back(concat(json(name), ": ", value));
  return concat("{", join(items), "}");
}

static std::string list(const auto &values, auto convert) {
  std::vector<std::string> items;
  items.reserve(values.size());
  for (const auto &value : values)
    items.push_back(convert(value));
  return concat("[", join(items), "]");
}

static std::string asJson(const Findings &found) {
  auto part = [](const Part &part) {
    return object({{"name", json(part.name)},
                   {"version", json(part.version)},
                   {"path", json(part.path)},
                   {"problem", json(part.problem)}});
  };
  auto gpu = [](const cuda::Survey::Gpu &gpu) {
    return object(
        {{"name", json(gpu.name)}, {"arch", json(concat(gpu.capability))}});
  };
  auto trial = [](const Trial &trial) {
    return trial.ran
               ? object({{"passed", trial.problem.empty() ? "true" : "false"},
                         {"problem", json(trial.problem)}})
               : "null";
  };
  const std::optional<PtxTarget> &target = found.target;
  return object({{"kjit", json(KJIT_VERSION)},
                 {"driver", part(found.survey.driver)},
                 {"gpus", list(found.survey.gpus, gpu)},
                 {"gpu_problem", json(found.survey.gpuProblem)},
                 {"components", list(found.survey.components, part)},
                 {"target",
                  object({{"arch", json(target ? concat(target->arch) : "")},
                          {"ptx", json(target ? concat(target->version) : "")},
                          {"reasons", list(found.reasons, json)},
                          {"problem", json(found.targetProblem)}})},
                 {"device", json(found.device)},
                 {"trial_kernel", trial(found.kernel)},
                 {"trial_link", trial(found.linking)}}) +
         "\n";
}

void command::doctor(bool wantsJson) {
  Findings found = examine();
  print(wantsJson ? asJson(found) : asText(found));
  if (!found.kernel.problem.empty())
    throw Error("trial-failed"_diag,
                "kernels do not run here; the report above says why");
}
