#ifndef KJIT_LIB_CAPI_LAUNCHER_H
#define KJIT_LIB_CAPI_LAUNCHER_H

#include "kjit/Host/Launch/Kernel.h"
#include "kjit/kjit.h"

namespace kjit::capi {

/// Reads what C gives for a parameter into `value`, whose memory it reuses.
void readArgument(const kjit_argument &argument, const ParameterType &wanted,
                  Argument &value);

/// Launches a kernel with C's arguments. Threads may share it.
///
/// Most programs repeat a few launches, with other numbers or streams. So it
/// keeps the latest ones prepared, each under a key that holds all on which its
/// checks and its variant depend. Once they have grown, it allocates nothing.
class Launcher {
public:
  Launcher(std::shared_ptr<Device> device, const Specialization &code);

  void launch(const kjit_config &config, const kjit_argument *arguments,
              size_t count);

  Kernel kernel;

private:
  struct Parameter {
    int rank;
    kjit_type type;
    ScalarType element;
    /// A record or a pointer.
    bool isAddress;
    /// It is a number that no fact depends on, and its slot is its bytes.
    bool mayVary;
    /// Except for `LaunchFacts::smallNumbers`.
    bool shouldBeSmall;
    size_t slot;

    bool isLeftOutOfKey(const kjit_argument &given) const {
      return mayVary && given.type == type &&
             (!shouldBeSmall || loadScalar(element, given.data).asUnsigned() <=
                                    uint64_t(LaunchFacts::smallCount));
    }
  };

  struct Recent {
    /// Empty until `launch` is prepared.
    std::vector<int64_t> key;
    PreparedLaunch launch;
  };

  void read(const kjit_argument *arguments,
            std::vector<Argument> &values) const;
  /// False for arguments that are malformed.
  bool writeKey(const kjit_config &config, const kjit_argument *arguments);
  PreparedLaunch &findOrPrepare(const kjit_config &config,
                                const kjit_argument *arguments);

  std::vector<Parameter> parameters;

  /// Guards the rest. A launch that finds it set does without them.
  std::atomic_flag isInUse;
  std::vector<int64_t> key;
  std::vector<Argument> values;
  std::array<Recent, 4> recent;
  size_t oldest = 0;
};

} // namespace kjit::capi

#endif // KJIT_LIB_CAPI_LAUNCHER_H
