"""What lies below `kjit.cuda`: the driver, its devices and their arrays."""

from kjit.cuda.cudadrv import devicearray, devices, driver, error, runtime

__all__ = ["devicearray", "devices", "driver", "error", "runtime"]
