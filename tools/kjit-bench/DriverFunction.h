// The driver's own functions, for the peers' side of a measurement.

#ifndef KJIT_TOOLS_KJIT_BENCH_DRIVERFUNCTION_H
#define KJIT_TOOLS_KJIT_BENCH_DRIVERFUNCTION_H

#include <dlfcn.h>
#include <stdexcept>
#include <string>

namespace kjit::bench {

/// Calling it throws if the driver refuses.
template <typename... Parameters>
class DriverFunction {
public:
  explicit DriverFunction(const char *name) : name(name) {
    if (void *driver = dlopen("libcuda.so.1", RTLD_NOW))
      entry = reinterpret_cast<decltype(entry)>(dlsym(driver, name));
  }

  void operator()(Parameters... arguments) const {
    if (!entry || entry(arguments...) != 0)
      throw std::runtime_error(std::string(name) + " failed");
  }

private:
  const char *name;
  int (*entry)(Parameters...) = nullptr;
};

template <typename... Arguments>
void callDriver(const char *name, Arguments... arguments) {
  DriverFunction<Arguments...>{name}(arguments...);
}

} // namespace kjit::bench

#endif // KJIT_TOOLS_KJIT_BENCH_DRIVERFUNCTION_H
