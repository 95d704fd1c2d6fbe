# Fills a wheel from the build folder KJIT_BUILT, and compiles nothing. The
# tests name this as scikit-build-core's cmake.source-dir.

cmake_minimum_required(VERSION 3.25)
project(kjit-repack LANGUAGES NONE)

install(SCRIPT ${KJIT_BUILT}/cmake_install.cmake COMPONENT wheel)

# The targets that pyproject.toml asks for.
add_custom_target(_native)
add_custom_target(kjit)
