#include "kjit/Cuda/Linkers.h"

#include "StderrCapture.h"
#include "kjit/Cuda/LinkingDriver.h"
#include "kjit/Cuda/SharedLibrary.h"
#include "kjit/Cuda/Toolkit.h"
#include "kjit/Support/DiskCache.h"
#include "kjit/Support/Gates.h"
#include "kjit/Support/Settings.h"
#include "kjit/Support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringRef.h"

using namespace kjit;
using namespace kjit::cuda;
using llvm::StringRef;

/// Each name that is quoted after `phrase`.
static std::vector<std::string> symbolsAfter(StringRef phrase, StringRef log) {
  std::vector<std::string> symbols;
  while (!(log = log.split(phrase).second).empty())
    symbols.push_back(log.split('\'').first.str());
  return symbols;
}

static constexpr StringRef undefinedPhrase = "Undefined reference to '";

static Diagnostic describeFailure(const std::string &linker,
                                  const std::string &input, StringRef log) {
  std::string remedy;
  if (log.contains(undefinedPhrase))
    remedy = "; name the file that defines each function with link= or --link; "
             "in C++ it must be "
             "extern \"C\" __device__ and compiled with -rdc=true";
  else if (log.contains("Multiple definition"))
    remedy = "; link one definition of each symbol, or make the others static";
  else if (log.contains("Prototype doesn't match"))
    remedy = "; check the signature and the abi given to declare_device: under "
             "Numba's ABI a function returns an int status, and takes a "
             "pointer to its result first";
  Diagnostic diagnostic =
      Diagnostic::error("link-failed"_diag, {input},
                        concat(linker, " cannot link ",
                               input.empty() ? "the kernel" : "this", remedy));
  if (StringRef text = log.rtrim(StringRef("\0\n", 2)); !text.empty())
    diagnostic.notes.push_back({{}, text.str()});
  return diagnostic;
}

LinkError::LinkError(const std::string &linker, const std::string &input,
                     const std::string &log)
    : Error(describeFailure(linker, input, log)),
      undefined(symbolsAfter(undefinedPhrase, log)),
      repeated(symbolsAfter("Multiple definition of '", log)) {}

/// PTX goes with its final zero.
static size_t sizeOf(const LinkInput &input) {
  return input.bytes.size() + (input.kind == LinkKind::Ptx);
}

namespace {
// Declared here so that building kjit needs no nvJitLink. 0 is success.
struct NvJitLink {
  SharedLibrary library{findNvJitLink(), "link-failed"_diag,
                        "set KJIT_NVJITLINK to the path of a libnvJitLink.so "
                        "of CUDA 12.3 or newer"};
  CudaVersion version;

  NvJitLink() { call("nvJitLinkVersion", &version.major, &version.minor); }

  static const NvJitLink &get() {
    static const NvJitLink linker;
    return linker;
  }

  template <typename... Arguments>
  int call(const std::string &function, Arguments... arguments) const {
    return library.get<int (*)(Arguments...)>(function.c_str())(arguments...);
  }

  /// One of a link's outputs, through `getter` and its `Size` companion.
  std::string fetch(void *link, const std::string &getter) const {
    size_t size = 0;
    if (!link || call(getter + "Size", link, &size) || !size)
      return {};
    std::string output(size, '\0');
    call(getter, link, output.data());
    return output;
  }
};
} // namespace

CudaVersion cuda::nvJitLinkVersion() { return NvJitLink::get().version; }

std::optional<CudaVersion> cuda::usableNvJitLink() {
  try {
    return nvJitLinkVersion();
  } catch (const Error &) {
    if (!settings::nvJitLink.text().empty())
      throw;
    return std::nullopt;
  }
}

static int nvJitLinkKind(const LinkInput &input) {
  enum : uint8_t { Cubin = 1, Ptx, LtoIr, Fatbin, Object, Library };
  switch (input.kind) {
  case LinkKind::Ptx:
    return Ptx;
  case LinkKind::Cubin:
    return Cubin;
  case LinkKind::Fatbin:
    return Fatbin;
  case LinkKind::Object:
    return Object;
  case LinkKind::Archive:
    return Library;
  case LinkKind::LtoIr:
    return input.bytes.starts_with('\xED') ? LtoIr : Fatbin;
  case LinkKind::Source:
    break;
  }
  throw InternalError("CUDA C++ reached a linker");
}

static std::string runNvJitLink(const LinkInputs &inputs, LinkOptions options) {
  InsideGate noFork(Gate::Fork);
  InsideGate noExit(Gate::Exit);
  const NvJitLink &linker = NvJitLink::get();
  std::vector<std::string> words{concat("-arch=", options.machine)};
  if (options.maxRegisters)
    words.push_back(concat("-maxrregcount=", options.maxRegisters));
  if (llvm::any_of(inputs, [](const auto &input) {
        return input->kind == LinkKind::LtoIr;
      }))
    words.emplace_back("-lto");
  auto texts = llvm::map_to_vector(
      words, [](const std::string &word) { return word.c_str(); });

  void *link = nullptr;
  llvm::scope_exit destroy([&] {
    if (link)
      linker.call("nvJitLinkDestroy", &link);
  });
  // Of a symbol that is defined twice, or called with the wrong parameters, it
  // only prints an error. It then reports success, and gives wrong code.
  StderrCapture printed;
  auto check = [&](int result, const std::string &input = "") {
    std::string log = linker.fetch(link, "nvJitLinkGetErrorLog");
    std::erase(log, '\0');
    if (result || StringRef(printed.text).contains("error "))
      log += std::exchange(printed.text, {});
    if (result || StringRef(log).contains("error "))
      throw LinkError(concat("nvJitLink ", linker.version), input,
                      log.empty() ? concat("error ", result) : log);
  };
  check(linker.call("nvJitLinkCreate", &link, uint32_t(texts.size()),
                    texts.data()));
  for (const auto &input : inputs)
    check(linker.call("nvJitLinkAddData", link, nvJitLinkKind(*input),
                      input->bytes.c_str(), sizeOf(*input),
                      input->name.c_str()),
          input->name);
  check(linker.call("nvJitLinkComplete", link));
  return linker.fetch(link, "nvJitLinkGetLinkedCubin");
}

std::string cuda::linkWithNvJitLink(const LinkInputs &inputs,
                                    LinkOptions options) {
  std::string settings = concat(findNvJitLink(), " ", nvJitLinkVersion(), " ",
                                options.machine, " ", options.maxRegisters);
  std::vector<std::string_view> key;
  for (const auto &input : inputs) {
    settings += concat(" ", int(input->kind));
    key.emplace_back(input->bytes);
  }
  key.emplace_back(settings);
  return DiskCache::fromEnvironment().get(
      key, [&] { return runNvJitLink(inputs, options); });
}

static CUjitInputType driverKind(LinkKind kind) {
  switch (kind) {
  case LinkKind::Ptx:
    return CU_JIT_INPUT_PTX;
  case LinkKind::Cubin:
    return CU_JIT_INPUT_CUBIN;
  case LinkKind::Fatbin:
    return CU_JIT_INPUT_FATBINARY;
  case LinkKind::Object:
    return CU_JIT_INPUT_OBJECT;
  case LinkKind::Archive:
    return CU_JIT_INPUT_LIBRARY;
  case LinkKind::Source:
  case LinkKind::LtoIr:
    break;
  }
  throw InternalError("the driver's linker cannot take this kind of input");
}

std::string cuda::linkWithDriver(const LinkInputs &inputs,
                                 LinkOptions options) {
  InsideGate noExit(Gate::Exit);
  const LinkingDriver &driver = LinkingDriver::get();
  std::vector<char> log(size_t(16) * 1024);
  CUjit_option names[] = {CU_JIT_ERROR_LOG_BUFFER,
                          CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                          CU_JIT_MAX_REGISTERS};
  void *values[] = {log.data(), reinterpret_cast<void *>(log.size() - 1),
                    reinterpret_cast<void *>(uintptr_t(options.maxRegisters))};
  CUlinkState link = nullptr;
  driver.linkCreate(std::size(names) - !options.maxRegisters, names, values,
                    &link);
  llvm::scope_exit destroy([&] { driver.linkDestroy.unchecked(link); });

  auto check = [&](CUresult result, const std::string &input = "") {
    if (result != CUDA_SUCCESS)
      throw LinkError(concat("the driver (CUDA ", Driver::get().version(), ")"),
                      input, log.front() ? log.data() : describe(result));
  };
  for (const auto &input : inputs)
    check(driver.linkAddData.unchecked(link, driverKind(input->kind),
                                       const_cast<char *>(input->bytes.c_str()),
                                       sizeOf(*input), input->name.c_str(), 0,
                                       nullptr, nullptr),
          input->name);
  void *cubin = nullptr;
  size_t size = 0;
  check(driver.linkComplete.unchecked(link, &cubin, &size));
  return {static_cast<const char *>(cubin), size};
}
