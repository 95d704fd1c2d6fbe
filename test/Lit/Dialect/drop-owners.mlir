// RUN: kjit-opt %s --kj-drop-owners --kj-insert-counts | FileCheck %s

!heap = !kj.array<f32, 1, c, generic, owned>
!local = !kj.array<f32, 1, c, local>

// CHECK-LABEL: @only_local
// CHECK: ^bb1(%{{.*}}: !kj.array<f32, 1, c, local>, %{{.*}}: !kj.array<f32, 1, c, local>)
// CHECK-NOT: kj.re{{tain|lease}}
kj.func @only_local(%i: si64, %x: f32) {
  %a = kj.stack [%i] within 64 : !local
  %wide = kj.widen %a : !local to !heap
  %none = kj.zero : !heap
  kj.br ^loop(%wide, %none : !heap, !heap)
^loop(%first: !heap, %second: !heap):
  %view = kj.slice %first axis 0 from %i count %i : !heap to !heap
  kj.store %x, %view[%i] : !heap
  kj.br ^loop(%second, %view : !heap, !heap)
}

// CHECK-LABEL: @also_heap
// CHECK: ^bb1(%{{.*}}: !kj.array<f32, 1, c, generic, owned>, %{{.*}}: !kj.array<f32, 1, c, generic, owned>)
// CHECK: kj.release
kj.func @also_heap(%i: si64) {
  %a = kj.stack [%i] within 64 : !local
  %wide = kj.widen %a : !local to !heap
  %b = kj.alloc unchecked [%i] : !heap
  kj.br ^loop(%wide, %b : !heap, !heap)
^loop(%first: !heap, %second: !heap):
  kj.br ^loop(%second, %first : !heap, !heap)
}
