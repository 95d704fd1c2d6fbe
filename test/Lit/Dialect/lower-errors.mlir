// RUN: kjit-opt %s --kj-lower-errors | FileCheck %s

// CHECK-LABEL: @safe(%arg0: f32) -> f32
kj.func private @safe(%x: f32) -> f32 {
  kj.return %x : f32
}

// CHECK-LABEL: @checked(%arg0: f32, %arg1: i1) -> (f32, i1)
// CHECK-NEXT:    kj.cond_br %arg1, ^[[GOOD:.*]], ^[[BAD:.*]]
// CHECK:       ^[[GOOD]]:
// CHECK-NEXT:    %[[TRUE:.*]] = kj.constant true
// CHECK-NEXT:    kj.return %arg0, %[[TRUE]]
// CHECK:       ^[[BAD]]:
// CHECK-NEXT:    kj.report "ValueError" ["got ", ""](%arg0 : f32)
// CHECK:         %[[FALSE:.*]] = kj.zero : i1
// CHECK-NEXT:    kj.return %{{.*}}, %[[FALSE]]
kj.func private @checked(%x: f32, %ok: i1) -> f32 {
  kj.check %ok, "ValueError" ["got ", ""](%x : f32)
  kj.return %x : f32
}

// The caller of a function that failed reports nothing more.
// CHECK-LABEL: @k(
// CHECK-NEXT:    kj.call @safe(%arg0) : (f32) -> f32
// CHECK-NEXT:    %[[RESULT:.*]]:2 = kj.call @checked
// CHECK-NEXT:    kj.cond_br %[[RESULT]]#1
// CHECK-NOT:     kj.report
kj.func @k(%x: f32, %ok: i1) {
  %0 = kj.call @safe(%x) : (f32) -> f32
  %1 = kj.call @checked(%x, %ok) : (f32, i1) -> f32
  kj.return
}

// CHECK-LABEL: @allocates
// CHECK-NEXT:    %[[A:.*]] = kj.alloc unchecked
// CHECK-NEXT:    %[[OK:.*]] = kj.has_owner %[[A]]
// CHECK-NEXT:    kj.cond_br %[[OK]]
// CHECK:         kj.report "MemoryError"
kj.func @allocates(%n: si64) {
  %a = kj.alloc [%n] : !kj.array<f32, 1, c, generic, owned>
  kj.return
}
