# Edits in the runtime's LLVM IR what clang has no option for.

file(READ ${INPUT} ir)

# These name a processor, a PTX version or a C library, and LLVM inlines only
# between functions that agree on them.
string(REGEX REPLACE
  " \"(target-cpu|target-features|tune-cpu|no-builtins)\"(=\"[^\"]*\")?"
  "" ir "${ir}")

# Only the loader writes this global, so its zero is no constant to fold.
string(REGEX REPLACE "(\n@NRT_module = [a-z_ ]*)global"
  "\\1externally_initialized global" ir "${ir}")
if(NOT ir MATCHES "externally_initialized")
  message(FATAL_ERROR "${INPUT} does not define NRT_module")
endif()

file(WRITE ${OUTPUT} "${ir}")
