// RUN: kjit-opt %s --kj-contract-floats | FileCheck %s

// CHECK-LABEL: @fused
// CHECK:         kj.fma %arg0, %arg1, %arg2
// CHECK:         %[[C:.*]] = kj.neg %arg2
// CHECK:         kj.fma %arg0, %arg1, %[[C]]
// CHECK:         %[[A:.*]] = kj.neg %arg0
// CHECK:         kj.fma %[[A]], %arg1, %arg2
kj.func @fused(%a: f32, %b: f32, %c: f32) {
  %product = kj.mul %a, %b : f32
  %0 = kj.add %c, %product : f32
  %1 = kj.sub %product, %c : f32
  %2 = kj.sub %c, %product : f32
  kj.return
}

// CHECK-LABEL: @integers_and_other_blocks
// CHECK-NOT:     kj.fma
kj.func @integers_and_other_blocks(%i: si64, %x: f32) {
  %square = kj.mul %i, %i : si64
  %0 = kj.add %square, %i : si64
  %product = kj.mul %x, %x : f32
  kj.br ^next
^next:
  %1 = kj.add %product, %x : f32
  kj.return
}
