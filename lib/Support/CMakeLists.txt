kjit_library(Support SOURCES
  Diagnostics.cpp
  Scalar.cpp
  ScalarType.cpp
  Signature.cpp
  Source.cpp)
