"""The rows of the benchmark, a file for each kind."""

from rows import compiling, cpu, growth, kernels, launching, memory, startup

ROWS = {
    row.name: row
    for row in [
        kernels.KERNELS,
        kernels.ASSORTED_KERNELS,
        compiling.COMPILE,
        startup.STARTUP,
        launching.FROM_PYTHON,
        launching.FROM_CPP,
        cpu.SIMULATOR,
        cpu.PRANGE,
        growth.GROWTH,
        memory.MEMORY,
    ]
}
