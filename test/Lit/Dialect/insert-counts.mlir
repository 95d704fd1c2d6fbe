// RUN: kjit-opt %s --kj-insert-counts --kj-verify-counts | FileCheck %s --implicit-check-not=kj.retain --implicit-check-not=kj.release

!heap = !kj.array<f32, 1, c, generic, owned>
!tile = !kj.array<f32, 1, c, shared>

// CHECK-LABEL: @no_owner
kj.func private @no_owner(%a: !tile, %n: si64) -> !tile {
  %view = kj.slice %a axis 0 from %n count %n : !tile to !tile
  kj.return %view : !tile
}

// CHECK-LABEL: @view_keeps_its_base
// CHECK:         %[[A:.*]] = kj.alloc
// CHECK:         kj.load
// CHECK-NEXT:    kj.release %[[A]]
// CHECK-NEXT:    kj.barrier
kj.func @view_keeps_its_base(%n: si64) {
  %a = kj.alloc unchecked [%n] : !heap
  %view = kj.slice %a axis 0 from %n count %n : !heap to !heap
  %x = kj.load %view[%n] : !heap
  kj.barrier
  kj.return
}

// CHECK-LABEL: @borrowed_and_returned
// CHECK-NEXT:    kj.retain %arg0
kj.func private @borrowed_and_returned(%a: !heap) -> !heap {
  kj.return %a : !heap
}

// CHECK-LABEL: @unused_result
// CHECK:         %[[R:.*]] = kj.call
// CHECK-NEXT:    kj.release %[[R]]
kj.func private @unused_result(%a: !heap) {
  %r = kj.call @borrowed_and_returned(%a) : (!heap) -> !heap
  kj.return
}

// CHECK-LABEL: @needed_on_one_side
// CHECK:         kj.cond_br %arg1, ^[[USE:.*]], ^[[EDGE:.*]]
// CHECK:       ^[[USE]]:
// CHECK-NEXT:    kj.load
// CHECK-NEXT:    kj.release
// CHECK:       ^[[EDGE]]:
// CHECK-NEXT:    kj.release
kj.func @needed_on_one_side(%n: si64, %c: i1) {
  %a = kj.alloc unchecked [%n] : !heap
  kj.cond_br %c, ^use, ^exit
^use:
  %x = kj.load %a[%n] : !heap
  kj.br ^exit
^exit:
  kj.return
}
