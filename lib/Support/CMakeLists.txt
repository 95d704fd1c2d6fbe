kjit_library(Support SOURCES
  Arithmetic.cpp
  Diagnostics.cpp
  MathFunctions.cpp
  Scalar.cpp
  ScalarType.cpp
  Signature.cpp
  Source.cpp)
