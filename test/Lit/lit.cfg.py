"""Configures lit. CMake's lit.site.cfg.py loads this, and lit supplies `config`."""

import os
import shlex
from pathlib import Path

import lit.formats

root = Path(__file__).parent

config.name = "kjit"
config.test_format = lit.formats.ShTest()
config.test_source_root = str(root)
config.suffixes = [".mlir", ".test"]
config.substitutions.append(("%python", shlex.quote(config.python)))
config.substitutions.append(("%build", shlex.quote(str(Path(config.kjit_bin_dir).parent))))

# Takes a kernel as `--emit mlir` writes it to where the passes on counted loops start.
before_loops = """general expand-expressions expand-indices simplify apply-constants apply-ranges
    simplify form-loops"""
config.substitutions.append(
    ("%form_loops", " ".join(["kjit-opt", *(f"--kj-{name}" for name in before_loops.split())]))
)

# `not` and `split-file` lie beside FileCheck.
folders = [config.kjit_bin_dir, str(Path(config.filecheck).resolve().parent)]
if Path(config.ptxas).is_file():
    config.available_features.add("ptxas")
    folders.append(str(Path(config.ptxas).parent))
config.environment["PATH"] = os.pathsep.join([*folders, config.environment["PATH"]])

for name in ("CUDA_HOME", "CUDA_PATH"):
    if name in os.environ:
        config.environment[name] = os.environ[name]
config.environment["KJIT_CACHE"] = "0"
config.environment["KJIT_VERIFY"] = "1"
config.environment["KJIT_DEVICE"] = os.environ.get("KJIT_DEVICE", "cpu")
