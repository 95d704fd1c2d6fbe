// RUN: kjit-opt %s --kj-inline --kj-guard-recursion --kj-lower-errors | FileCheck %s

// CHECK-NOT: @unused
kj.func private @unused() {
  kj.call @unused() : () -> ()
  kj.return
}

// CHECK-LABEL: kj.func private @ping() -> i1
// CHECK: kj.stack_has_room
// CHECK: kj.call @pong() : () -> i1
// CHECK: kj.report "RecursionError"
kj.func private @ping() {
  kj.call @pong() : () -> ()
  kj.return
}

// CHECK-LABEL: kj.func private @pong() -> i1
// CHECK: kj.stack_has_room
// CHECK: kj.call @ping() : () -> i1
kj.func private @pong() {
  kj.call @ping() : () -> ()
  kj.return
}

// CHECK-LABEL: kj.func @kernel()
// CHECK-NOT: kj.stack_has_room
// CHECK: kj.call @ping() : () -> i1
kj.func @kernel() {
  kj.call @ping() : () -> ()
  kj.return
}
