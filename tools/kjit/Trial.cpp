#include "Trial.h"

#include "kjit/Compiler/LiveFunction.h"
#include "kjit/Compiler/Program.h"
#include "kjit/Host/Launch/Kernel.h"
#include "kjit/Support/Text.h"

#include <cmath>

using namespace kjit;

static constexpr const char *kernelText = R"(def trial(out):
    i = cuda.grid(1)
    out[i] = math.exp(i / 8)
)";

static constexpr const char *cudaText = R"(#include <cuda_fp16.h>
#include <cuda/atomic>
extern "C" __device__ float twice(float x) { return __half(x) + __half(x); }
)";

namespace {
class Libraries final : public Namespace {
public:
  std::optional<Object> lookup(std::string_view name) override {
    if (name != "cuda" && name != "math")
      return std::nullopt;
    return Object{.kind = Object::Kind::Library,
                  .text = name == "cuda" ? "numba.cuda" : "math"};
  }
  std::vector<std::string> names() override { return {"cuda", "math"}; }
};
} // namespace

void command::runTrial(const std::shared_ptr<Device> &device, bool linksCuda) {
  auto names = std::make_shared<Libraries>();
  auto function = std::make_shared<LiveFunction>(
      LiveFunction{.source = std::make_shared<SourceText>("trial", kernelText),
                   .line = 1,
                   .globals = names,
                   .defaults = names});
  CompileOptions options;
  if (linksCuda)
    options.links = {std::make_shared<LinkInput>(
        LinkInput{LinkKind::Source, "trial.cu", cudaText})};
  Kernel kernel(device,
                specialize(function,
                           {"trial", parseSignature("void(float64[::1])")},
                           options));

  std::array<double, 64> results{};
  Buffer buffer = device->memory().allocate(sizeof results);
  device->memory().fillWithZeros(buffer.data(), sizeof results);
  Argument array =
      ArrayView::contiguous(buffer.data(), dtype::float64, {results.size()});
  kernel.launch({.grid = {2}, .block = {32}}, {&array, 1});
  device->memory().copyToHost(std::as_writable_bytes(std::span(results)),
                              buffer.data());
  for (size_t i = 0; i < results.size(); ++i) {
    double expected = std::exp(double(i) / 8);
    if (!(std::abs(results[i] - expected) <= 1e-12 * expected))
      throw Error("trial-failed"_diag, concat("the trial kernel gave ",
                                              results[i], " for ", expected));
  }
}
