#include "kjit/Target/Target.h"

#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"
#include "kjit/Target/Tables.h"

#include <algorithm>
#include <charconv>

using namespace kjit;

std::ostream &kjit::operator<<(std::ostream &out, Arch arch) {
  out << "sm_" << arch.number;
  return arch.suffix ? out << arch.suffix : out;
}

std::ostream &kjit::operator<<(std::ostream &out, CudaVersion version) {
  return out << version.major << '.' << version.minor;
}

std::ostream &kjit::operator<<(std::ostream &out, PtxVersion version) {
  return out << version.major << '.' << version.minor;
}

static bool consume(std::string_view &text, std::string_view prefix) {
  bool found = text.starts_with(prefix);
  if (found)
    text.remove_prefix(prefix.size());
  return found;
}

static bool consumeNumber(std::string_view &text, unsigned &number) {
  auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return error == std::errc();
}

Arch kjit::parseArch(std::string_view text) {
  Arch arch;
  std::string_view rest = text;
  if (!consume(rest, "sm_") || !consumeNumber(rest, arch.number) ||
      !(rest.empty() || rest == "a" || rest == "f"))
    throw Error("malformed-arch"_diag,
                concat("'", text,
                       "' is not an architecture; write one as sm_90, sm_90a "
                       "or sm_100f"));
  arch.suffix = rest.empty() ? '\0' : rest.front();
  return arch;
}

template <typename V>
static V parseVersion(std::string_view text, std::string_view kind, V example) {
  V version;
  std::string_view rest = text;
  if (!consumeNumber(rest, version.major) || !consume(rest, ".") ||
      !consumeNumber(rest, version.minor) || !rest.empty())
    throw Error("malformed-version"_diag,
                concat("'", text, "' is not a ", kind,
                       " version; write one as ", example));
  return version;
}

CudaVersion kjit::parseCudaVersion(std::string_view text) {
  auto version = parseVersion(text, "CUDA", CudaVersion{12, 4});
  // Otherwise 535.104 would pass for a release newer than any we know.
  if (version.major >= 100)
    throw Error("malformed-version"_diag,
                concat("'", text,
                       "' is a driver's own number; give its CUDA version, "
                       "such as 12.4, which nvidia-smi shows beside it"));
  return version;
}

PtxVersion kjit::parsePtxVersion(std::string_view text) {
  return parseVersion(text, "PTX", PtxVersion{8, 4});
}

void kjit::checkTarget(const PtxTarget &target) {
  PtxVersion floor = oldestPtxFor(target.arch);
  if (target.version < floor)
    throw Error("ptx-version-too-old"_diag,
                concat("PTX ", target.version, " is too old for ", target.arch,
                       "; ask for ", floor, " or newer"));
  std::vector<PtxVersion> known = knownPtxVersions();
  if (std::find(known.begin(), known.end(), target.version) == known.end())
    throw Error("unknown-ptx-version"_diag,
                concat("cannot emit PTX ", target.version,
                       "; the known versions are ", join(known),
                       " (a PTX version is not a compute capability)"));
}
