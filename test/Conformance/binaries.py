"""Builds the files that numba-cuda's tests of linking take from NUMBA_CUDA_TEST_BIN_DIR.

Their wheel has neither the files nor their source.
"""

import shutil
import subprocess
import sysconfig
from pathlib import Path

#: The modules that look for them.
USERS = {"cudadrv/test_linkable_code", "cudadrv/test_linker", "cudadrv/test_nvjitlink"}

STEM = "test_device_functions"
SOURCE = """
extern "C" __device__ int add_from_numba(unsigned *sum, unsigned a, unsigned b) {
  *sum = a + b;
  return 0;
}
"""


def build(folder, on_gpu):
    nvcc = shutil.which("nvcc") or Path(sysconfig.get_path("platlib"), "nvidia/cu13/bin/nvcc")
    Path(folder, f"{STEM}.cu").write_text(SOURCE)
    arch = "-arch=native" if on_gpu else "-arch=sm_75"
    for ending, options in {
        ".ptx": ["-ptx", "-arch=sm_75"],
        ".cubin": ["-cubin", arch],
        ".fatbin": ["-fatbin", arch],
        "_multi.fatbin": ["-fatbin", "-gencode=arch=compute_75,code=[lto_75,compute_75]"],
        ".o": ["-c", arch],
        ".ltoir": ["-ltoir", "-dlto", "-arch=sm_75"],
    }.items():
        command = [nvcc, "-rdc=true", *options, f"{STEM}.cu", "-o", STEM + ending]
        subprocess.run(command, cwd=folder, check=True)
    subprocess.run(["ar", "rcs", f"{STEM}.a", f"{STEM}.o"], cwd=folder, check=True)
