// RUN: kjit-opt %s --kj-elide-counts --kj-verify-counts | FileCheck %s

!heap = !kj.array<f32, 1, c, generic, owned>

// CHECK-LABEL: @handed_over
// CHECK:         kj.slice
// CHECK-NEXT:    kj.return
kj.func private @handed_over(%n: si64) -> !heap {
  %a = kj.alloc unchecked [%n] : !heap
  %view = kj.slice %a axis 0 from %n count %n : !heap to !heap
  kj.retain %view : !heap
  kj.release %a : !heap
  kj.return %view : !heap
}

// CHECK-LABEL: @different_owners
// CHECK:         kj.retain
// CHECK-NEXT:    kj.release
kj.func private @different_owners(%b: !heap, %n: si64) -> !heap {
  %a = kj.alloc unchecked [%n] : !heap
  kj.retain %b : !heap
  kj.release %a : !heap
  kj.return %b : !heap
}
