"""What lies below `kjit.cuda`: the driver, its devices and their arrays."""

from kjit.cuda.cudadrv import devicearray, devices, driver, error, linkable_code, nvrtc, runtime

__all__ = ["devicearray", "devices", "driver", "error", "linkable_code", "nvrtc", "runtime"]
