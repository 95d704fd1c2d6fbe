#include "kjit/Target/Choice.h"

#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"
#include "kjit/Target/Tables.h"

using namespace kjit;

namespace {
template <typename T>
struct Reasoned {
  T value;
  std::string reason;
};

/// A program that will read the PTX.
struct Consumer {
  DiagnosticName tooOld;
  std::string_view name;
  std::optional<CudaVersion> release;
};
} // namespace

static Reasoned<Arch> archForGpu(Arch gpu) {
  std::optional<Arch> best;
  for (Arch arch : knownArchs())
    if (!arch.suffix && arch.number <= gpu.number)
      best = arch;
  std::string capability = concat("the GPU has compute capability ",
                                  gpu.number / 10, ".", gpu.number % 10);
  if (!best)
    throw Error("gpu-too-old"_diag, concat(capability, ", but kjit needs ",
                                           knownArchs().front(), " or newer"));
  if (best->number != gpu.number)
    capability += ", and runs code for this, the nearest known architecture";
  return {*best, capability};
}

static Reasoned<Arch> chooseArch(const TargetRequest &request) {
  if (request.arch)
    return {*request.arch, "it was asked for"};
  if (request.gpu)
    return archForGpu(*request.gpu);
  return {defaultArch, "it is the default when there is no GPU to ask"};
}

/// The newest PTX that LLVM and each known consumer take, and who set it.
static Reasoned<PtxVersion> findCeiling(const TargetRequest &request,
                                        Arch arch) {
  PtxVersion floor = oldestPtxFor(arch);
  Reasoned<PtxVersion> ceiling{newestPtxOfLLVM, "LLVM emits"};
  // The last wins a tie, and the driver is the most telling reason.
  const Consumer consumers[] = {
      {"ptxas-too-old"_diag, "ptxas", request.assembler},
      {"driver-too-old"_diag, "the driver", request.driver}};
  for (const auto &[tooOld, name, release] : consumers) {
    if (!release)
      continue;
    std::optional<PtxVersion> newest = newestPtxOf(*release);
    std::string who = concat(name, " (CUDA ", *release, ")");
    if (!newest)
      throw Error(tooOld, concat(who, " is too old; kjit needs CUDA ",
                                 oldestCuda, " or newer"));
    if (*newest < floor)
      throw Error(tooOld,
                  concat(who, " takes PTX up to ", *newest, ", but ", arch,
                         " needs PTX ", floor, "; use one of CUDA ",
                         firstCudaFor(floor),
                         " or newer, or compile for an older architecture"));
    if (*newest <= ceiling.value)
      ceiling = {*newest, who + " takes"};
  }
  return ceiling;
}

static Reasoned<PtxVersion> chooseVersion(const TargetRequest &request,
                                          Arch arch) {
  Reasoned<PtxVersion> ceiling = findCeiling(request, arch);
  if (request.version) {
    if (*request.version > ceiling.value)
      throw Error("ptx-version-too-new"_diag,
                  concat("PTX ", *request.version, " was asked for, but ",
                         ceiling.reason, " at most ", ceiling.value,
                         "; ask for that or older"));
    return {*request.version, "it was asked for"};
  }
  if (!request.driver && !request.assembler)
    return {oldestPtxFor(arch),
            concat("it is the oldest for ", arch,
                   ", and neither a driver nor ptxas is known")};
  return {ceiling.value, "it is the newest that " + ceiling.reason};
}

TargetChoice kjit::chooseTarget(const TargetRequest &request) {
  Reasoned<Arch> arch = chooseArch(request);
  Reasoned<PtxVersion> version = chooseVersion(request, arch.value);
  PtxTarget target{arch.value, version.value};
  checkTarget(target);
  return {target,
          {concat(arch.value, ": ", arch.reason),
           concat("PTX ", version.value, ": ", version.reason)}};
}
