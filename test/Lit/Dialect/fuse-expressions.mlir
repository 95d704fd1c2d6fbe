// RUN: kjit-opt %s --kj-fuse-expressions | FileCheck %s

!row = !kj.array<f32, 1, c, global>
!heap = !kj.array<f32, 1, c, generic, owned>
!expr = !kj.expr<f32, 1>

// CHECK-LABEL: @only_read
// CHECK-NEXT:    %[[X:.*]] = kj.load %arg0[%arg1]
// CHECK-NEXT:    kj.store %[[X]]
kj.func @only_read(%a: !row, %n: si64) {
  %e = kj.elemental [%n] : !expr {
  ^body(%i: si64):
    %x = kj.load %a[%i] : !row
    kj.yield %x : f32
  }
  %t = kj.materialize %e : !expr to !heap
  %y = kj.load %t[%n] : !heap
  kj.store %y, %a[%n] : !row
  kj.return
}

// CHECK-LABEL: @store_between
// CHECK:         kj.materialize
kj.func @store_between(%a: !row, %n: si64, %v: f32) {
  %e = kj.elemental [%n] : !expr {
  ^body(%i: si64):
    %x = kj.load %a[%i] : !row
    kj.yield %x : f32
  }
  %t = kj.materialize %e : !expr to !heap
  kj.store %v, %a[%n] : !row
  %y = kj.load %t[%n] : !heap
  kj.store %y, %a[%n] : !row
  kj.return
}

// CHECK-LABEL: @store_elsewhere
// CHECK-NOT:     kj.materialize
kj.func @store_elsewhere(%a: !row, %n: si64, %v: f32) {
  %e = kj.elemental [%n] : !expr {
  ^body(%i: si64):
    %x = kj.load %a[%i] : !row
    kj.yield %x : f32
  }
  %t = kj.materialize %e : !expr to !heap
  %other = kj.alloc [%n] : !heap
  kj.store %v, %other[%n] : !heap
  %y = kj.load %t[%n] : !heap
  kj.store %y, %a[%n] : !row
  kj.return
}

// The store follows the load, but comes before that of the next trip.
// CHECK-LABEL: @store_later_in_a_loop
// CHECK:         kj.materialize
kj.func @store_later_in_a_loop(%a: !row, %n: si64, %again: i1) {
  %e = kj.elemental [%n] : !expr {
  ^body(%i: si64):
    %x = kj.load %a[%i] : !row
    kj.yield %x : f32
  }
  %t = kj.materialize %e : !expr to !heap
  kj.br ^loop
^loop:
  %y = kj.load %t[%n] : !heap
  kj.store %y, %a[%n] : !row
  kj.cond_br %again, ^loop, ^exit
^exit:
  kj.return
}

// CHECK-LABEL: @barrier_between
// CHECK:         kj.materialize
kj.func private @barrier_between(%a: !row, %n: si64) -> f32 {
  %e = kj.elemental [%n] : !expr {
  ^body(%i: si64):
    %x = kj.load %a[%i] : !row
    kj.yield %x : f32
  }
  %t = kj.materialize %e : !expr to !heap
  kj.barrier
  %y = kj.load %t[%n] : !heap
  kj.return %y : f32
}

// CHECK-LABEL: @read_in_another_block
// CHECK-NOT:     kj.materialize
kj.func private @read_in_another_block(%a: !row, %n: si64) -> f32 {
  %e = kj.elemental [%n] : !expr {
  ^body(%i: si64):
    %x = kj.load %a[%i] : !row
    kj.yield %x : f32
  }
  %t = kj.materialize %e : !expr to !heap
  kj.br ^next
^next:
  %y = kj.load %t[%n] : !heap
  kj.return %y : f32
}

// CHECK-LABEL: @returned
// CHECK:         kj.materialize
kj.func private @returned(%a: !row, %n: si64) -> !heap {
  %e = kj.elemental [%n] : !expr {
  ^body(%i: si64):
    %x = kj.load %a[%i] : !row
    kj.yield %x : f32
  }
  %t = kj.materialize %e : !expr to !heap
  kj.return %t : !heap
}

// An argsort reads each key many times, so costly keys keep their array.
// CHECK-LABEL: @costly_keys
// CHECK:         kj.materialize
// CHECK:         kj.argsort
kj.func private @costly_keys(%x: f32, %n: si64, %axis: si64) {
  %e = kj.elemental [%n] : !kj.expr<f32, 1> {
  ^body(%i: si64):
    %y = kj.math "exp"(%x) : f32
    kj.yield %y : f32
  }
  %keys = kj.materialize %e : !kj.expr<f32, 1> to !kj.array<f32, 1, c, generic, owned>
  %order = kj.argsort [%n] axis %axis : !kj.array<si64, 1, c, generic, owned> {
  ^body(%i: si64):
    %key = kj.load %keys[%i] : !kj.array<f32, 1, c, generic, owned>
    kj.yield %key : f32
  }
  kj.return
}
