cmake --install build --prefix PREFIX --component mlir
rm kernels.h # CMake makes it again.
cmake -G Ninja -S . -B made -DCMAKE_PREFIX_PATH="$PWD/PREFIX" -DCUDA_HEADERS="$CUDA_HEADERS"
cmake --build made
KJIT_DEVICE=cpu made/app # Its arrays are the host's.
