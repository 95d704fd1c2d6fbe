// The measurements of benchmarks/ that are made in C++. Results are printed as
// `name: value` lines.

#include "DriverFunction.h"
#include "LaunchCost.h"
#include "Options.h"
#include "kjit/Cuda/Machine.h"
#include "kjit/Cuda/Nvrtc.h"

#include <algorithm>
#include <fstream>

using namespace kjit;
using namespace kjit::command;

namespace {

struct Comparison {
  RunCommand run;
  std::string twinSource;
  std::vector<int64_t> twinSizes;
  std::string twinOutput;
  int64_t twinHeapBytes = 0;
};

/// Times batches of one launch, each long enough to hide the cost of starting.
class Stopwatch {
public:
  Stopwatch(Device &device, const PreparedLaunch &kernel)
      : device(device), kernel(kernel) {
    constexpr double batchSeconds = 0.1;
    repeats = int(std::clamp(batchSeconds / timeBatch(), 1.0, 500.0));
    timeBatch(); // A warm-up.
  }

  void sample() { samples.push_back(timeBatch()); }

  double medianSeconds() {
    std::ranges::sort(samples);
    return samples[samples.size() / 2];
  }

private:
  /// The seconds of one launch.
  double timeBatch() {
    double seconds = device.time([&] {
      for (int i = 0; i < repeats; ++i)
        kernel.launch();
    });
    return seconds / repeats;
  }

  Device &device;
  const PreparedLaunch &kernel;
  int repeats = 1;
  std::vector<double> samples;
};

} // namespace

static void describe() {
  std::shared_ptr<Device> device = openCudaDevice();
  auto target = std::get<PtxTarget>(device->loader().target());
  print(concat("card: ", device->name(), "\narch: ", target.arch,
               "\nptx: ", target.version,
               "\ncuda: ", cuda::driverVersion().value(), "\n"));
}

static void timeLaunches() {
  openCudaDevice(); // Without a GPU, this gives the command's usual error.
  bench::LaunchCost cost = bench::measureLaunchCost();
  print(
      concat("kjit.hpp: ", cost.kjit, "\ncuLaunchKernel: ", cost.driver, "\n"));
}

/// kjit has no use for the driver's heap, and so no call that sizes it.
static void sizeDriverHeap(const Device &device, size_t bytes) {
  constexpr int mallocHeapSize = 2;
  bench::callDriver("cuCtxSetCurrent", device.contextHandle());
  bench::callDriver("cuCtxSetLimit", mallocHeapSize, bytes);
}

/// The twin takes each array as a bare pointer, and then the sizes.
static PreparedLaunch prepareTwin(const Comparison &comparison,
                                  const PreparedRun &run) {
  std::ostringstream source;
  source << std::ifstream(comparison.twinSource).rdbuf();
  Arch arch = std::get<PtxTarget>(run.device->loader().target()).arch;
  std::string cubin =
      cuda::compileCuda(source.str(), comparison.twinSource, arch).cubin;

  PreparedLaunch twin{
      run.device->loader().loadForeign(cubin, comparison.run.kernel),
      comparison.run.config};
  for (const Argument &argument : run.arguments.values()) {
    const auto *array = std::get_if<ArrayView>(&argument);
    twin.parameters.push_back(array ? array->data
                                    : packScalar(std::get<Scalar>(argument)));
  }
  for (int64_t size : comparison.twinSizes)
    twin.parameters.push_back(uint64_t(size));
  return twin;
}

/// Launches once, on an output of zeros, and saves that output at `path`.
static void saveResult(const PreparedRun &run, const PreparedLaunch &kernel,
                       const std::string &path) {
  const auto &output = std::get<ArrayView>(run.arguments.values().back());
  run.device->memory().fillWithZeros(
      output.data, HostArray::bytesFor(output.element, output.shape).value());
  kernel.launch();
  OutputFile file = std::move(run.arguments.outputs().back());
  file.path = path;
  writeFiles({&file, 1});
}

static void compare(Comparison &comparison) {
  const std::vector<ArgumentSpec> &specs = comparison.run.arguments;
  const auto *output =
      specs.empty() ? nullptr : std::get_if<ArraySpec>(&specs.back());
  if (!output || output->mode != ArraySpec::Mode::Out)
    throw UsageError("the last argument must be the output, out:...");

  comparison.run.device = DeviceRequest::Cuda;
  // Loading any module that names malloc may fix the size.
  std::shared_ptr<Device> device = openCudaDevice();
  if (comparison.twinHeapBytes)
    sizeDriverHeap(*device, comparison.twinHeapBytes);
  PreparedRun run = prepare(comparison.run);
  PreparedLaunch twin = prepareTwin(comparison, run);
  saveResult(run, run.kernel, output->path);
  saveResult(run, twin, comparison.twinOutput);

  // Batches alternate, so that a drifting clock treats both alike.
  Stopwatch ours(*run.device, run.kernel);
  Stopwatch theirs(*run.device, twin);
  for (int batch = 0; batch < 5; ++batch) {
    ours.sample();
    theirs.sample();
  }
  print(concat("kjit: ", ours.medianSeconds(),
               "\ntwin: ", theirs.medianSeconds(), "\n"));
}

static std::vector<int64_t> parseSizes(const std::string &text) {
  if (std::optional<std::vector<int64_t>> sizes = parseIntegers(text))
    return *sizes;
  throw UsageError(concat("'", text, "' is not a list of integers"));
}

int main(int argc, char **argv) {
  return exitStatusOf([&] {
    CLI::App app("Times kernels on the GPU.", "kjit-bench");
    app.add_subcommand("describe", "Print the card and its target")
        ->callback(describe);
    app.add_subcommand("launch", "Print the host's seconds for one launch")
        ->callback(timeLaunches);

    Comparison comparison;
    CLI::App &command = *app.add_subcommand(
        "compare", "Print the seconds of a launch of a kernel and of its twin");
    addLaunchOptions(command, comparison.run);
    addTextOption(command, "--twin", "FILE", comparison.twinSource,
                  "CUDA C++ that holds a kernel of the same name")
        ->required()
        ->check(CLI::ExistingFile);
    addOption(command, "--twin-sizes", "N,...", comparison.twinSizes,
              parseSizes, "The integers that the twin takes after the ARGs");
    addOption(command, "--twin-heap", "BYTES", comparison.twinHeapBytes,
              parseBytes, "The size of the heap of the driver's malloc");
    addTextOption(command, "--twin-output", "FILE", comparison.twinOutput,
                  "Where the twin's last argument is saved")
        ->required();
    command.callback([&] { compare(comparison); });
    dispatch(app, argc, argv);
  });
}
