// RUN: kjit-opt %s --kj-lower-errors --kj-insert-counts --kj-share-cleanups --kj-verify-counts | FileCheck %s

!heap = !kj.array<f32, 1, c, generic, owned>

// Three exits release the same two arrays, and the one that returns a result
// keeps its own releases.
// CHECK-LABEL: @exits
// CHECK: kj.release
// CHECK: kj.release
// CHECK: kj.return
// CHECK-COUNT-4: kj.report
// CHECK-COUNT-2: kj.release
// CHECK-NOT: kj.release
kj.func private @exits(%n: si64, %first: i1, %second: i1) -> f32 {
  %a = kj.alloc [%n] : !heap
  %b = kj.alloc [%n] : !heap
  kj.check %first, "ValueError" ["first"]
  kj.check %second, "ValueError" ["second"]
  %x = kj.load %a[%n] : !heap
  kj.store %x, %b[%n] : !heap
  kj.return %x : f32
}
