#include "CudaStack.h"

#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"

#include "llvm/ADT/StringRef.h"

#include <cstdlib>

using namespace kjit;

void kjit::setStackSizeFromEnvironment(const cuda::Driver &driver) {
  llvm::StringRef text = std::getenv("KJIT_STACK_BYTES");
  size_t bytes = 0;
  if (!text.empty() && (text.getAsInteger(10, bytes) || bytes == 0 ||
                        driver.ctxSetLimit.unchecked(CU_LIMIT_STACK_SIZE,
                                                     bytes) != CUDA_SUCCESS))
    throw Error("stack-size"_diag,
                concat("KJIT_STACK_BYTES is '", text.str(),
                       "', but it must be a positive number of bytes that the "
                       "GPU can give to each of its threads"));
}
