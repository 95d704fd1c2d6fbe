#include "kjit/Cuda/SharedLibrary.h"

#include "kjit/Support/Text.h"

#include <dlfcn.h>

using namespace kjit::cuda;

SharedLibrary::SharedLibrary(const std::string &path, DiagnosticName failure,
                             std::string remedy)
    : handle(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)), failure(failure),
      remedy(std::move(remedy)) {
  if (!handle)
    fail();
}

void *SharedLibrary::addressOrNull(const char *symbol) const {
  return dlsym(handle, symbol);
}

void *SharedLibrary::address(const char *symbol) const {
  void *found = addressOrNull(symbol);
  if (!found)
    fail();
  return found;
}

void SharedLibrary::fail() const {
  const char *cause = dlerror();
  throw Error(failure,
              concat(cause ? cause : "cannot load a library", "; ", remedy));
}
