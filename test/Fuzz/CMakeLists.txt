# The tests replay the inputs against the ordinary libraries.
add_library(kjitFuzz STATIC Targets.cpp)
target_link_libraries(kjitFuzz PUBLIC kjitNpy kjitHost)
target_compile_definitions(kjit-unit-Fuzz PRIVATE
  KJIT_FUZZ_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/Inputs")
add_library(kjitFuzzMain OBJECT Main.cpp)
target_link_libraries(kjitFuzzMain PRIVATE kjitSema)

# kjit-fuzz is built on request. It compiles the parsers again with sanitizers,
# and takes what they only refer to, such as the builtins, from the ordinary
# libraries. All that uses the syntax tree's arena must be listed: a sanitized
# arena poisons its memory, and only sanitized code unpoisons it.
set(lib ${PROJECT_SOURCE_DIR}/lib)
set(command ${PROJECT_SOURCE_DIR}/tools/kjit)
file(GLOB parsers CONFIGURE_DEPENDS ${lib}/Syntax/*.cpp ${command}/Npy*.cpp)
foreach(name
    Host/Core/Array Sema/CompoundTypes Sema/Effort Sema/Promotion Sema/Type
    Sema/TypeStorage
    Sema/Constants/Calls Sema/Constants/Classes Sema/Constants/PythonNumbers
    Sema/Constants/RecordLayouts Sema/Names/ClassDefinitions
    Sema/Names/Evaluator Sema/Names/Signatures Sema/Names/TypeConstructors
    Types/Arithmetic Types/Compound Support/Diagnostics Types/Scalar
    Types/ScalarType Types/Signature Support/Source Support/Spelling
    Types/Time)
  list(APPEND parsers ${lib}/${name}.cpp)
endforeach()

add_executable(kjit-fuzz EXCLUDE_FROM_ALL Main.cpp Targets.cpp ${parsers})
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(kjit-fuzz PRIVATE ${sanitizers} -O1 -gline-tables-only
  -UNDEBUG -D_GLIBCXX_ASSERTIONS)
target_link_options(kjit-fuzz PRIVATE ${sanitizers})
target_include_directories(kjit-fuzz PRIVATE ${lib}/Sema ${command})
target_include_directories(kjit-fuzz SYSTEM PRIVATE ${KJIT_UTF8PROC_INCLUDE_DIR})
target_link_libraries(kjit-fuzz PRIVATE kjitSema)
target_precompile_headers(kjit-fuzz PRIVATE
  ${PROJECT_SOURCE_DIR}/cmake/PrecompiledBasics.h)
# Or the linter would check each source twice.
set_target_properties(kjit-fuzz PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
