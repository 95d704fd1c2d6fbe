"""What lies below `kjit.cuda`: the driver, its devices and their arrays."""

import sys
from typing import TYPE_CHECKING

from kjit._lazy import import_on_demand
from kjit._runtime import context as _context
from kjit._runtime import host_arrays as _host_arrays
from kjit._runtime import managers as _managers

__all__ = ["devicearray", "devices", "driver", "error", "linkable_code", "nvrtc", "runtime"]

if TYPE_CHECKING:
    from kjit.cuda.cudadrv import devicearray, devices, driver, error, linkable_code, nvrtc, runtime
else:
    __dir__, __getattr__ = import_on_demand(globals(), dict.fromkeys(__all__, ()))

# Pickles stored by 0.1.0 look here for a compute capability, a managed array and a MemoryInfo.
sys.modules[f"{__name__}._context"] = _context
sys.modules[f"{__name__}._host_arrays"] = _host_arrays
sys.modules[f"{__name__}._managers"] = _managers
