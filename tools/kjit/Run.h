#ifndef KJIT_TOOLS_KJIT_RUN_H
#define KJIT_TOOLS_KJIT_RUN_H

#include "Arguments.h"
#include "Input.h"
#include "kjit/Host/Launch/Kernel.h"
#include "kjit/Host/Selection.h"

namespace kjit::command {

struct RunCommand {
  Input input{.isLaunched = true};
  std::string kernel;
  LaunchConfig config;
  std::vector<ArgumentSpec> arguments;
  /// `KJIT_DEVICE` decides, if none.
  std::optional<DeviceRequest> device;
  bool stats = false;
  bool explain = false;
  bool verbose = false;
};

/// A kernel that is compiled and loaded, with its arguments on the device.
struct PreparedRun {
  std::shared_ptr<Device> device;
  ArgumentSet arguments;
  PreparedLaunch kernel;
};

PreparedRun prepare(const RunCommand &command);

/// Launches the kernel, and writes the outputs if all went well.
void run(const RunCommand &command);

/// Prints what kjit does for that launch, in place of making it.
void explain(const RunCommand &command);

} // namespace kjit::command

#endif // KJIT_TOOLS_KJIT_RUN_H
