// RUN: kjit-opt %s --kj-resolve-overlap --split-input-file | FileCheck %s

!row = !kj.array<f32, 1, c, global>
!heap = !kj.array<f32, 1, c, generic, owned>
!expr = !kj.expr<f32, 1>

// CHECK-LABEL: @same_element
// CHECK:         kj.assign direct
kj.func @same_element(%a: !row, %n: si64) {
  %e = kj.elemental [%n] : !expr {
  ^body(%i: si64):
    %x = kj.load %a[%i] : !row
    kj.yield %x : f32
  }
  kj.assign %e to %a : !expr to !row
  kj.return
}

// CHECK-LABEL: @other_element
// CHECK-NOT:     kj.clobbers
// CHECK:         kj.assign %
kj.func @other_element(%a: !row, %n: si64) {
  %e = kj.elemental [%n] : !expr {
  ^body(%i: si64):
    %x = kj.load %a[%n] : !row
    kj.yield %x : f32
  }
  kj.assign %e to %a : !expr to !row
  kj.return
}

// CHECK-LABEL: @other_storage
// CHECK:         kj.assign direct
kj.func @other_storage(%a: !row, %n: si64) {
  %b = kj.alloc [%n] : !heap
  %e = kj.elemental [%n] : !expr {
  ^body(%i: si64):
    %x = kj.load %b[%i] : !heap
    kj.yield %x : f32
  }
  kj.assign %e to %a : !expr to !row
  kj.return
}

// CHECK-LABEL: @view_of_itself
// CHECK:         kj.clobbers in_step
// CHECK:         kj.assign %{{.*}} direct_if
kj.func @view_of_itself(%a: !row, %n: si64) {
  %b = kj.slice %a axis 0 from %n count %n : !row to !row
  %e = kj.elemental [%n] : !expr {
  ^body(%i: si64):
    %x = kj.load %b[%i] : !row
    kj.yield %x : f32
  }
  kj.assign %e to %a : !expr to !row
  kj.return
}

// CHECK-LABEL: @two_parameters
// CHECK:         kj.clobbers in_step
// CHECK:         kj.assign %{{.*}} direct_if
kj.func @two_parameters(%a: !row, %b: !row, %n: si64) {
  %e = kj.elemental [%n] : !expr {
  ^body(%i: si64):
    %x = kj.load %b[%i] : !row
    kj.yield %x : f32
  }
  kj.assign %e to %a : !expr to !row
  kj.return
}

// CHECK-LABEL: @two_rows
// CHECK-NOT:     kj.clobbers
// CHECK:         kj.assign direct
kj.func @two_rows(%m: !kj.array<f32, 2, c, global>, %n: si64, %k: si64) {
  %a = kj.pick %m axis 0 at %n : !kj.array<f32, 2, c, global> to !row
  %b = kj.pick %m axis 0 at %k : !kj.array<f32, 2, c, global> to !row
  %e = kj.elemental [%n] : !expr {
  ^body(%i: si64):
    %x = kj.load %b[%i] : !row
    kj.yield %x : f32
  }
  kj.assign %e to %a : !expr to !row
  kj.return
}

// -----

!row = !kj.array<f32, 1, c, global>
!expr = !kj.expr<f32, 1>

module attributes {kj.disjoint_arrays} {
// CHECK-LABEL: @disjoint_parameters
// CHECK:         kj.assign direct
kj.func @disjoint_parameters(%a: !row, %b: !row, %n: si64) {
  %e = kj.elemental [%n] : !expr {
  ^body(%i: si64):
    %x = kj.load %b[%i] : !row
    kj.yield %x : f32
  }
  kj.assign %e to %a : !expr to !row
  kj.return
}
}
