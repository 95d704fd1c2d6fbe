// Which tool turns PTX, and what is linked with it, into machine code.

#include "Reasoning.h"
#include "kjit/Support/Text.h"
#include "kjit/Target/Tables.h"

using namespace kjit;

/// Machine code loads under any driver of its tool's major release, or later.
static bool loads(const TargetRequest &request, CudaVersion tool) {
  return !request.driver || tool.major <= request.driver->major;
}

/// Why a tool of the toolkit cannot make the machine code, if it cannot.
static std::optional<std::string> objectionTo(const TargetRequest &request,
                                              std::string_view name,
                                              CudaVersion tool, Arch machine) {
  std::string who = concat(name, " (CUDA ", tool, ")");
  if (!loads(request, tool))
    return concat("the driver (CUDA ", *request.driver,
                  ") loads nothing made by ", who);
  // A GPU that the tables lack is known at least to its own driver's release.
  if (isKnown(machine) ? !toolkitSupports(tool, machine)
                       : tool < request.driver)
    return concat(who, " makes no machine code for ", machine);
  return std::nullopt;
}

static Reasoned<Route> routeOfCubin(const TargetRequest &request,
                                    Arch machine) {
  if (!request.assembler)
    return {Route::Ptxas, "a cubin was asked for"};
  if (auto objection =
          objectionTo(request, "ptxas", *request.assembler, machine))
    throw Error("ptxas-too-new"_diag,
                concat(*objection,
                       "; use an older one, or emit PTX, which the driver "
                       "compiles itself"));
  return {Route::Ptxas, "a cubin was asked for"};
}

namespace {
/// Something to link that a linker is too old for.
struct TooNew {
  /// "'f.ptx' is PTX 9.1".
  std::string what;
  /// The first release that takes it, if the tables know.
  std::optional<CudaVersion> needs;
};
} // namespace

static std::optional<TooNew> tooNewFor(CudaVersion linker,
                                       const LinkRequest &link) {
  if (link.nvrtc > linker)
    return TooNew{concat("NVRTC writes the PTX of CUDA ", *link.nvrtc),
                  link.nvrtc};
  if (link.newestPtx && !mayTakePtx(linker, link.newestPtx->version))
    return TooNew{
        concat("'", link.newestPtx->name, "' is PTX ", link.newestPtx->version),
        firstCudaFor(link.newestPtx->version)};
  return std::nullopt;
}

static std::string installNvJitLink(const TargetRequest &request,
                                    std::optional<CudaVersion> atLeast) {
  unsigned major = std::max(request.driver ? request.driver->major : 13U, 12U);
  return concat("run `pip install '", wheelName("nvidia-nvjitlink", major),
                atLeast ? concat(">=", *atLeast) : "",
                "'`, or set KJIT_NVJITLINK");
}

[[noreturn]] static void refuseLink(const TargetRequest &request,
                                    const TooNew &input,
                                    const std::string &nvJitLink) {
  bool isBeyondDriver = input.needs && !loads(request, *input.needs);
  std::string remedy =
      isBeyondDriver
          ? concat("update the driver to CUDA ", input.needs->major,
                   ".0 or newer, or compile that code with CUDA ",
                   request.driver->major, " (its NVRTC is `pip install ",
                   wheelName("nvidia-cuda-nvrtc", request.driver->major), "`)")
          : installNvJitLink(request, input.needs);
  std::string driver =
      request.destination == Destination::Launch && request.driver
          ? concat("the driver (CUDA ", *request.driver,
                   ") cannot link that, and ")
          : "";
  throw Error("no-linker"_diag,
              concat(input.what, "; ", driver, nvJitLink, "; ", remedy));
}

void kjit::refuseNvrtcFor(CudaVersion nvrtc, Arch arch) {
  throw Error("nvrtc-too-new"_diag,
              concat("NVRTC (CUDA ", nvrtc, ") compiles nothing for ", arch,
                     "; set KJIT_NVRTC to that of CUDA 12, which is "
                     "`pip install ",
                     wheelName("nvidia-cuda-nvrtc", 12), "`"));
}

/// The newer of the two linkers takes whatever the older does.
static Reasoned<Route> routeOfLink(const TargetRequest &request, Arch machine) {
  const LinkRequest &link = *request.link;
  if (link.nvrtc && hasDropped(*link.nvrtc, machine))
    refuseNvrtcFor(*link.nvrtc, machine);
  std::optional<std::string> objection =
      "no nvJitLink of CUDA 12.3 or newer is installed";
  if (link.nvJitLink)
    objection = objectionTo(request, "nvJitLink", *link.nvJitLink, machine);

  bool driverMayLink = request.destination == Destination::Launch &&
                       request.driver && !link.ltoIr;
  if (!objection && (!driverMayLink || link.nvJitLink >= request.driver)) {
    std::string who = concat("nvJitLink (CUDA ", *link.nvJitLink, ")");
    if (auto input = tooNewFor(*link.nvJitLink, link))
      refuseLink(request, *input, who + " is too old for it");
    return {Route::NvJitLink, who + " is the newest linker that will do"};
  }

  std::string why = objection.value_or("nvJitLink is older than the driver");
  if (!driverMayLink)
    refuseLink(request,
               {link.ltoIr ? concat("'", *link.ltoIr, "' is LTO-IR")
                           : "a cubin with linked code needs nvJitLink"},
               why);
  if (auto input = tooNewFor(*request.driver, link))
    refuseLink(request, *input, why);
  return {Route::DriverLinker, why};
}

Reasoned<Route> kjit::chooseRoute(const TargetRequest &request, Arch machine) {
  if (request.destination == Destination::PtxFile)
    return {Route::None, "PTX was asked for"};
  if (request.link)
    return routeOfLink(request, machine);
  if (request.destination == Destination::CubinFile)
    return routeOfCubin(request, machine);
  return {Route::Driver, "nothing is linked"};
}
