// RUN: kjit-opt %s --kj-expand-expressions | FileCheck %s --implicit-check-not=kj.elemental --implicit-check-not=kj.alloc

!row = !kj.array<f32, 1, c, global>
!heap = !kj.array<f32, 1, c, generic, owned>
!expr = !kj.expr<f32, 1>

// CHECK-LABEL: @direct
// CHECK:       ^[[HEAD:.*]](%[[I:.*]]: si64):
// CHECK:         kj.cmp lt %[[I]], %arg1
// CHECK:         %[[X:.*]] = kj.load %arg0[%[[I]]]
// CHECK:         kj.store %[[X]], %arg0[%[[I]]]
// CHECK:         kj.br ^[[HEAD]]
kj.func @direct(%a: !row, %n: si64) {
  %e = kj.elemental [%n] : !expr {
  ^body(%i: si64):
    %x = kj.load %a[%i] : !row
    kj.yield %x : f32
  }
  kj.assign direct %e to %a : !expr to !row
  kj.return
}

// CHECK-LABEL: @may_overlap
// CHECK:         %[[COPY:.*]] = kj.alloc [%arg1]
// CHECK:         kj.load %arg0[
// CHECK:         kj.store %{{.*}}, %[[COPY]][
// CHECK:         kj.load %[[COPY]][
// CHECK:         kj.store %{{.*}}, %arg0[
kj.func @may_overlap(%a: !row, %n: si64) {
  %e = kj.elemental [%n] : !expr {
  ^body(%i: si64):
    %x = kj.load %a[%i] : !row
    kj.yield %x : f32
  }
  kj.assign %e to %a : !expr to !row
  kj.return
}

// CHECK-LABEL: @temporary
// CHECK:         %[[NEW:.*]] = kj.alloc [%arg1]
// CHECK:         kj.store %{{.*}}, %[[NEW]][
// CHECK:         kj.return %[[NEW]]
kj.func private @temporary(%a: !row, %n: si64) -> !heap {
  %e = kj.elemental [%n] : !expr {
  ^body(%i: si64):
    %x = kj.load %a[%i] : !row
    kj.yield %x : f32
  }
  %t = kj.materialize %e : !expr to !heap
  kj.return %t : !heap
}

// The first axis is the outer loop.
// CHECK-LABEL: @reduction
// CHECK:         kj.br ^{{.*}}(%{{.*}}, %arg2 : si64, f32)
// CHECK:         kj.cmp lt %{{.*}}, %arg0
// CHECK:         kj.cmp lt %{{.*}}, %arg1
// CHECK:         kj.neg
kj.func private @reduction(%rows: si64, %columns: si64, %x: f32) -> f32 {
  %r = kj.reduce [%rows, %columns] from %x : f32 {
  ^body(%i: si64, %j: si64, %sofar: f32):
    %next = kj.neg %sofar : f32
    kj.yield %next : f32
  }
  kj.return %r : f32
}
