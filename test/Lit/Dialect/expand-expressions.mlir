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
