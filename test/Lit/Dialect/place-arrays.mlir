// RUN: kjit-opt %s --split-input-file --verify-diagnostics --kj-place-arrays | FileCheck %s

!heap = !kj.array<f32, 1, c, generic, owned>

// CHECK-LABEL: @sizes
kj.func @sizes(%n: si64, %x: f32) {
  %c4 = kj.constant 4 : si64
  %c100 = kj.constant 100 : si64
  %c1000 = kj.constant 1000 : si64
  // CHECK: kj.stack [%{{.*}}] within 16
  // expected-remark @+1 {{in registers: it takes 16 bytes}}
  %constant = kj.alloc [%c4] : !heap
  %few = kj.min %n, %c100 : si64
  // CHECK: kj.stack [%{{.*}}] within 400
  // expected-remark @+1 {{on the stack: it takes at most 400 bytes}}
  %bounded = kj.alloc [%few] : !heap
  // CHECK: kj.cond_br
  // CHECK: kj.stack [%arg0] within 256
  // CHECK: kj.alloc [%arg0]
  // expected-remark @+1 {{on the stack if it takes at most 256 bytes}}
  %unknown = kj.alloc [%n] : !heap
  // CHECK-NOT: kj.stack
  // CHECK: kj.alloc
  // expected-remark @+1 {{takes at least 4000}}
  %large = kj.alloc [%c1000] : !heap
  kj.return
}

// CHECK-LABEL: @full_frame
kj.func @full_frame() {
  %c500 = kj.constant 500 : si64
  // CHECK-COUNT-2: kj.stack
  // CHECK: kj.alloc
  // expected-remark @+1 {{on the stack}}
  %first = kj.alloc [%c500] : !heap
  // expected-remark @+1 {{on the stack}}
  %second = kj.alloc [%c500] : !heap
  // expected-remark @+1 {{no more room}}
  %third = kj.alloc [%c500] : !heap
  kj.return
}

// -----

!heap = !kj.array<f32, 1, c, generic, owned>

kj.func private @same(%a: !heap) -> !heap {
  kj.return %a : !heap
}

kj.func private @keeps(%a: !heap) {
  %handle = kj.keep %a as "<f4" : !heap
  kj.return
}

// CHECK-LABEL: @escapes
// CHECK-COUNT-2: kj.alloc
// CHECK: kj.stack
kj.func private @escapes() -> !heap {
  %c4 = kj.constant 4 : si64
  // expected-remark @+1 {{it is returned}}
  %returned = kj.alloc [%c4] : !heap
  %alias = kj.call @same(%returned) : (!heap) -> !heap
  // expected-remark @+1 {{it is kept}}
  %kept = kj.alloc [%c4] : !heap
  kj.call @keeps(%kept) : (!heap) -> ()
  // expected-remark @+1 {{on the stack}}
  %lent = kj.alloc [%c4] : !heap
  %unused = kj.call @same(%lent) : (!heap) -> !heap
  kj.return %alias : !heap
}

// -----

!heap = !kj.array<f32, 1, c, generic, owned>

// CHECK-LABEL: @earlier_one_is_live
// CHECK: ^bb1(%[[PREVIOUS:[0-9]+]]: !kj.array
// CHECK: kj.stack {{.*}}beside %[[PREVIOUS]]
kj.func @earlier_one_is_live(%more: i1) {
  %c0 = kj.constant 0 : si64
  %c4 = kj.constant 4 : si64
  %none = kj.zero : !heap
  kj.br ^loop(%none : !heap)
^loop(%previous: !heap):
  // expected-remark @+1 {{it has 2 buffers}}
  %next = kj.alloc [%c4] : !heap
  %x = kj.load %previous[%c0] : !heap
  kj.br ^loop(%next : !heap)
}

// CHECK-LABEL: @earlier_one_is_dead
// CHECK: kj.stack
// CHECK-NOT: beside
kj.func @earlier_one_is_dead(%more: i1) {
  %c0 = kj.constant 0 : si64
  %c4 = kj.constant 4 : si64
  %none = kj.zero : !heap
  kj.br ^loop(%none : !heap)
^loop(%previous: !heap):
  %x = kj.load %previous[%c0] : !heap
  // expected-remark @+1 {{on the stack}}
  %next = kj.alloc [%c4] : !heap
  kj.br ^loop(%next : !heap)
}
