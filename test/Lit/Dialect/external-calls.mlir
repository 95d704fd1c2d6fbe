// RUN: kjit-opt %s --split-input-file --verify-diagnostics --convert-kj-to-llvm | FileCheck %s

// CHECK-LABEL: llvm.func @k
// CHECK:      %[[WIDE:.*]] = llvm.sext %arg0 : i8 to i32
// CHECK:      llvm.call @f(%{{.*}}, %[[WIDE]]) : (!llvm.ptr, i32) -> i32
// CHECK:      llvm.func @f(!llvm.ptr, i32) -> i32 attributes {convergent
kj.func @k(%x: si8) {
  %status, %y = kj.external_call numba "f"(%x) groups [1] addresses [] : (si8) -> (si32, f32)
  kj.return
}

// -----

kj.func @k(%x: f32) {
  // expected-error @+1 {{needs each input in one group}}
  kj.external_call c "f"(%x) groups [2] addresses [] : (f32) -> ()
  kj.return
}

// -----

kj.func @k(%x: f32) {
  // expected-error @+1 {{can pass only an array as an address}}
  kj.external_call c "f"(%x) groups [1] addresses [0] : (f32) -> ()
  kj.return
}

// -----

kj.func @k() {
  // expected-error @+1 {{gives a status of si32 first}}
  kj.external_call numba "f"() groups [] addresses [] : () -> ()
  kj.return
}
