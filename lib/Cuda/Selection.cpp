// Chooses among builds of one library for several architectures.

#include "kjit/Cuda/Linkable.h"

#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"
#include "kjit/Target/Tables.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Regex.h"

using namespace kjit;
using namespace kjit::cuda;

namespace {
struct Candidate {
  std::shared_ptr<const LinkInput> input;
  std::optional<Arch> arch;
  /// What builds of one library share; empty if nothing is known.
  std::string library;

  bool fits(Arch machine) const {
    if (!arch)
      return true;
    // Code with a suffix never stands in for the plain code that was asked for.
    if (arch->suffix && machine.suffix != 'a' && machine.suffix != arch->suffix)
      return false;
    return input->kind == LinkKind::Cubin ? cubinRunsOn(*arch, machine)
                                          : ptxRunsOn(*arch, machine);
  }

  /// The newest wins, then the most specific, then what is compiled already.
  auto rank() const {
    Arch own = arch.value_or(Arch());
    return std::tuple(own.number, own.suffix == 'a', own.suffix == 'f',
                      input->kind == LinkKind::Cubin);
  }
};
} // namespace

/// PTX and cubins show their functions. Of the rest there is only the name, as
/// in add.sm_80.o and add.sm_90.o.
static Candidate describe(const LinkInput &input) {
  LinkableFacts facts = inspect(input);
  if (facts.arch || input.kind == LinkKind::Source)
    return {{}, facts.arch, join(facts.functions)};
  llvm::Regex pattern("^(.*[^[:alnum:]])?(sm|compute|lto)_?([0-9]{2,3}[af]?)"
                      "([^[:alnum:]].*)$");
  llvm::SmallVector<llvm::StringRef> parts;
  if (!pattern.match(input.name, &parts))
    return {};
  return {{},
          parseArch("sm_" + parts[3].str()),
          concat(parts[1].str(), "*", parts[4].str())};
}

std::optional<Arch> cuda::archOf(const LinkInput &input) {
  return describe(input).arch;
}

[[noreturn]] static void refuse(llvm::ArrayRef<Candidate> builds,
                                Arch machine) {
  // A GPU comes with the suffix `a`, which would only puzzle.
  Arch plain{machine.number};
  std::vector<Arch> archs;
  for (const Candidate &build : builds)
    archs.push_back(build.arch.value_or(Arch()));
  throw Error("link-arch-mismatch"_diag, Location{builds.front().input->name},
              concat("this code is built for ", join(archs),
                     ", which does not fit ", plain, "; build it for ", plain,
                     ", or as PTX for that or an older architecture"));
}

LinkInputs cuda::selectFor(Arch machine, const LinkInputs &inputs) {
  std::vector<std::vector<Candidate>> libraries;
  std::vector<const LinkInput *> seen;
  for (const auto &input : inputs) {
    if (llvm::any_of(seen, [&](const LinkInput *other) {
          return std::tie(other->kind, other->includeFolders, other->bytes) ==
                 std::tie(input->kind, input->includeFolders, input->bytes);
        }))
      continue;
    seen.push_back(input.get());
    Candidate candidate = describe(*input);
    candidate.input = input;
    // Two for one architecture are a clash, which the linker reports.
    auto library = llvm::find_if(libraries, [&](const auto &builds) {
      return !candidate.library.empty() &&
             builds.front().library == candidate.library &&
             llvm::none_of(builds, [&](const Candidate &build) {
               return build.rank() == candidate.rank();
             });
    });
    (library == libraries.end() ? libraries.emplace_back() : *library)
        .push_back(std::move(candidate));
  }

  LinkInputs selected;
  for (const std::vector<Candidate> &builds : libraries) {
    const Candidate *best = nullptr;
    for (const Candidate &build : builds)
      if (build.fits(machine) && (!best || build.rank() > best->rank()))
        best = &build;
    // A container may hold more than its name says.
    if (!best && builds.size() == 1 && !inspect(*builds[0].input).arch)
      best = builds.data();
    if (!best)
      refuse(builds, machine);
    selected.push_back(best->input);
  }
  return selected;
}
