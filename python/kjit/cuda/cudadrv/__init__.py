"""What lies below `kjit.cuda`: the driver, its devices and their arrays."""

from typing import TYPE_CHECKING

from kjit._lazy import import_on_demand
from kjit.cuda.cudadrv import devicearray, devices, driver, error

if TYPE_CHECKING:
    from kjit.cuda.cudadrv import linkable_code, nvrtc, runtime
else:
    __dir__, __getattr__ = import_on_demand(
        globals(), dict.fromkeys(["linkable_code", "nvrtc", "runtime"], ())
    )

__all__ = ["devicearray", "devices", "driver", "error", "linkable_code", "nvrtc", "runtime"]
