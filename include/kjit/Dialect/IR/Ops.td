include "kjit/Dialect/IR/ArrayOps.td"
include "kjit/Dialect/IR/ControlOps.td"
include "kjit/Dialect/IR/ScalarOps.td"
include "kjit/Dialect/IR/ThreadOps.td"
