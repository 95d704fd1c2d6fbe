"""What lies below `kjit.cuda`: the driver, its devices and their arrays."""
