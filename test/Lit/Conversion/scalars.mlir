// Whatever LLVM leaves undefined is guarded.
// RUN: kjit-opt %s --convert-kj-to-llvm | FileCheck %s

// CHECK-LABEL: @division
// CHECK:         %[[BY_ZERO:.*]] = llvm.icmp "eq" %arg1
// CHECK:         %[[TRAPS:.*]] = llvm.or %[[BY_ZERO]]
// CHECK:         %[[DIVIDEND:.*]] = llvm.select %[[BY_ZERO]], %{{.*}}, %arg0
// CHECK:         %[[DIVISOR:.*]] = llvm.select %[[TRAPS]], %{{.*}}, %arg1
// CHECK:         llvm.sdiv %[[DIVIDEND]], %[[DIVISOR]]
kj.func private @division(%a: si64, %b: si64) -> si64 {
  %0 = kj.floordiv %a, %b : si64
  kj.return %0 : si64
}

// CHECK-LABEL: @power_of_two
// CHECK-NOT:     llvm.{{sdiv|srem}}
// CHECK:         llvm.ashr
// CHECK-NOT:     llvm.{{sdiv|srem}}
// CHECK:         llvm.and
kj.func private @power_of_two(%a: si64) -> si64 {
  %eight = kj.constant 8 : si64
  %0 = kj.floordiv %a, %eight : si64
  %1 = kj.mod %0, %eight : si64
  kj.return %1 : si64
}

// CHECK-LABEL: @shift
// CHECK:         %[[SHIFTED:.*]] = llvm.shl %arg0, %arg1
// CHECK:         %[[WITHIN:.*]] = llvm.icmp "ule" %arg1,
// CHECK:         llvm.select %[[WITHIN]], %[[SHIFTED]],
kj.func private @shift(%a: si64, %b: si64) -> si64 {
  %0 = kj.shl %a, %b : si64
  kj.return %0 : si64
}

// CHECK-LABEL: @overflow
// CHECK-NEXT:    llvm.add %arg0, %arg0 : i32
// CHECK-NEXT:    llvm.add %arg0, %arg0 overflow<nsw> : i32
// CHECK-NEXT:    llvm.add %arg1, %arg1 overflow<nuw> : i32
kj.func private @overflow(%a: si32, %b: ui32) {
  %0 = kj.add %a, %a : si32
  %1 = kj.add exact %a, %a : si32
  %2 = kj.add exact %b, %b : ui32
  kj.return
}

// CHECK-LABEL: @floats
// CHECK-NEXT:    "llvm.fptoui.sat"(%arg0) : (f32) -> i8
// CHECK-NEXT:    llvm.fmul %arg0, %arg0 : f32
// CHECK-NEXT:    llvm.fcmp "une" %arg0, %arg0
// CHECK-NEXT:    "llvm.minimumnum"(%arg0, %arg0)
kj.func private @floats(%x: f32) {
  %0 = kj.cast %x : f32 to ui8
  %1 = kj.mul %x, %x : f32
  %2 = kj.cmp ne %x, %x : f32
  %3 = kj.min %x, %x : f32
  kj.return
}
