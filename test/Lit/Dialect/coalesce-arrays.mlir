// RUN: kjit-opt %s --kj-expose-extents --kj-simplify --kj-coalesce-arrays | FileCheck %s

!heap = !kj.array<f32, 1, c, generic, owned>
!out = !kj.array<f32, 1, c, global>

// The second array's extent is the first's, by way of the block.
// CHECK-LABEL: @one_at_a_time
// CHECK-NOT: ^bb{{.*}}!kj.array
kj.func @one_at_a_time(%i: si64) {
  %c2 = kj.constant 2 : si64
  %first = kj.alloc [%c2] : !heap
  kj.br ^loop(%first : !heap)
^loop(%y: !heap):
  %n = kj.dim %y axis 0 : !heap
  %next = kj.alloc [%n] : !heap
  %x = kj.load %y[%i] : !heap
  kj.store %x, %next[%i] : !heap
  kj.br ^loop(%next : !heap)
}

// A write through the argument must be seen through the first array.
// CHECK-LABEL: @first_is_still_live
// CHECK: ^bb1(%{{.*}}: !kj.array
kj.func @first_is_still_live(%i: si64) {
  %c2 = kj.constant 2 : si64
  %first = kj.alloc [%c2] : !heap
  kj.br ^loop(%first : !heap)
^loop(%y: !heap):
  %x = kj.load %first[%i] : !heap
  kj.store %x, %y[%i] : !heap
  %next = kj.alloc [%c2] : !heap
  kj.br ^loop(%next : !heap)
}

// CHECK-LABEL: @kept
// CHECK: ^bb1(%{{.*}}: !kj.array
kj.func @kept() {
  %c2 = kj.constant 2 : si64
  %first = kj.alloc [%c2] : !heap
  kj.br ^loop(%first : !heap)
^loop(%y: !heap):
  %handle = kj.keep %y as "<f4" : !heap
  %next = kj.alloc [%c2] : !heap
  kj.br ^loop(%next : !heap)
}

// CHECK-LABEL: @other_shapes
// CHECK: ^bb1(%{{.*}}: !kj.array
kj.func @other_shapes(%i: si64, %x: f32) {
  %c2 = kj.constant 2 : si64
  %c3 = kj.constant 3 : si64
  %first = kj.alloc [%c2] : !heap
  kj.br ^loop(%first : !heap)
^loop(%y: !heap):
  kj.store %x, %y[%i] : !heap
  %next = kj.alloc [%c3] : !heap
  kj.br ^loop(%next : !heap)
}
