kjit_embed(prelude preludeSource ${PROJECT_SOURCE_DIR}/runtime/prelude.py)

kjit_library(Sema
  SOURCES
    Builtins/Arrays.cpp
    Builtins/Bits.cpp
    Builtins/Builtins.cpp
    Builtins/Math.cpp
    Builtins/Memory.cpp
    Builtins/NumPy.cpp
    Builtins/Print.cpp
    Builtins/Python.cpp
    Builtins/Threads.cpp
    Inference/Conditions.cpp
    Inference/Expressions.cpp
    Inference/Flow.cpp
    Inference/Kernels.cpp
    Inference/LocalLifetimes.cpp
    Inference/Loops.cpp
    Inference/Specializer.cpp
    Inference/Statements.cpp
    Inference/Variables.cpp
    Names/Bindings.cpp
    Names/ConstantCalls.cpp
    Names/Constants.cpp
    Names/Decorators.cpp
    Names/Definitions.cpp
    Names/Libraries.cpp
    Names/PythonNumbers.cpp
    Names/Scopes.cpp
    Names/Signatures.cpp
    Names/SourceModules.cpp
    Promotion.cpp
    Type.cpp
    Values/Arguments.cpp
    Values/ArrayExpressions.cpp
    Values/Builder.cpp
    Values/Indexing.cpp
    Values/Iteration.cpp
    Values/Operators.cpp
    Values/ScalarOperators.cpp
    ${prelude}
  USES Support Syntax)
target_include_directories(kjitSema PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
