// RUN: kjit-opt %s --convert-kj-to-llvm --split-input-file --verify-diagnostics | FileCheck %s

!heap = !kj.array<f32, 1, c, generic, owned>

// CHECK-LABEL: llvm.func @counts(
// CHECK:         "llvm.umul.with.overflow"
// CHECK:         %[[OWNER:.*]] = llvm.call @NRT_MemInfo_alloc_aligned
// CHECK:         llvm.call @NRT_incref(%[[OWNER]])
// CHECK:         llvm.call @NRT_decref(%[[OWNER]])
kj.func @counts(%n: si64) {
  %a = kj.alloc unchecked [%n] : !heap
  %view = kj.slice %a axis 0 from %n count %n : !heap to !heap
  kj.retain %view : !heap
  kj.release %a : !heap
  kj.return
}

// -----

kj.func @too_early(%n: si64) {
  // expected-error @below {{should have been expanded before conversion}}
  %i = kj.wrap_index %n, %n
  kj.return
}
