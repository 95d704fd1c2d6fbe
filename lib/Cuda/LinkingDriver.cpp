#include "kjit/Cuda/LinkingDriver.h"

#include "kjit/Cuda/SharedLibrary.h"

using namespace kjit::cuda;

const LinkingDriver &LinkingDriver::get() {
  static const LinkingDriver driver = [] {
    SharedLibrary library("libcuda.so.1", "no-driver"_diag,
                          "linking needs NVIDIA's driver");
    auto load = [&](auto &entry, const char *symbol) {
      entry = {symbol, library.get<decltype(entry.unchecked)>(symbol)};
    };
    LinkingDriver loaded;
    load(loaded.linkCreate, "cuLinkCreate_v2");
    load(loaded.linkAddData, "cuLinkAddData_v2");
    load(loaded.linkComplete, "cuLinkComplete");
    load(loaded.linkDestroy, "cuLinkDestroy");
    if (Driver::get().version().major >= 12) {
      load(loaded.libraryLoadData, "cuLibraryLoadData");
      load(loaded.libraryGetModule, "cuLibraryGetModule");
      load(loaded.libraryUnload, "cuLibraryUnload");
    }
    return loaded;
  }();
  return driver;
}
