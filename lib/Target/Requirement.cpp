// What is said of a line that needs more than there is.

#include "Reasoning.h"
#include "kjit/Support/Text.h"

using namespace kjit;

static constexpr DiagnosticName lacksFeature = "target-lacks-feature"_diag;
static constexpr const char *notTheSame =
    "a PTX version is not a compute capability: the first comes with the "
    "driver, and the second with the GPU";

std::string kjit::capabilityOf(Arch arch) {
  return concat(arch.number / 10, ".", arch.number % 10);
}

static Diagnostic describe(const Requirement &requirement,
                           const PtxTarget &target) {
  std::string needed = target.arch.number < requirement.capability
                           ? concat(Arch{requirement.capability})
                           : concat("PTX ", requirement.version);
  return {Severity::Error,
          lacksFeature,
          requirement.location,
          concat(requirement.feature, " needs ", needed, ", but the target is ",
                 target.arch, " with PTX ", target.version,
                 "; compile for a newer one"),
          {{{}, notTheSame}}};
}

UnmetRequirements::UnmetRequirements(std::vector<Requirement> unmet,
                                     const PtxTarget &target)
    : Error(describe(unmet.front(), target)), requirements(std::move(unmet)) {}

[[noreturn]] static void refuse(const TargetRequest &request,
                                const Requirement &requirement,
                                const std::string &problem) {
  Diagnostic diagnostic =
      Diagnostic::error(lacksFeature, requirement.location,
                        concat(requirement.feature, " needs ", problem));
  std::string driver = request.driver
                           ? concat("the driver is for CUDA ", *request.driver)
                           : "no driver is known";
  std::string gpu = request.gpu ? "the GPU has compute capability " +
                                      capabilityOf(*request.gpu)
                                : "no GPU is known";
  diagnostic.notes = {{{}, concat(driver, ", and ", gpu)}, {{}, notTheSame}};
  throw Error(std::move(diagnostic));
}

void kjit::checkCapability(const TargetRequest &request, Arch arch,
                           const Requirement &requirement) {
  if (arch.number >= requirement.capability)
    return;
  Arch needed{requirement.capability};
  std::string problem =
      concat("compute capability ", capabilityOf(needed), ", but ");
  if (request.gpu && request.gpu->number < needed.number)
    problem += concat("the GPU has ", capabilityOf(*request.gpu),
                      "; run it on a newer GPU or on the CPU device, or do "
                      "without it (a newer driver would not help)");
  else
    problem += concat("the code is for ", arch, "; compile for ", needed,
                      " or newer, or do without it");
  refuse(request, requirement, problem);
}

void kjit::refuseVersion(const TargetRequest &request,
                         const Requirement &requirement,
                         const std::string &limit, const std::string &remedy) {
  refuse(request, requirement,
         concat("PTX ", requirement.version, ", but ", limit, "; ", remedy,
                ", or do without it"));
}
