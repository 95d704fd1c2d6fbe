// RUN: kjit-opt %s --kj-place-index-checks | FileCheck %s
// RUN: kjit-opt %s --kj-place-index-checks=for-proofs | FileCheck %s --check-prefix=PROOFS

!vector = !kj.array<f32, 1, c, global>
!matrix = !kj.array<f32, 2, c, global>

// CHECK-LABEL: @sure
// CHECK:         %[[INSIDE:.*]] = kj.cmp lt {{.*}} : ui64
// CHECK:         kj.check %[[INSIDE]]{{.*}}"StrayIndex"{{.*}} is out of bounds for axis 0 of an array of shape (
// CHECK-NEXT:    kj.load %arg0[%arg1]
// CHECK-NOT:     kj.check
kj.func private @sure(%a: !vector, %i: si64) -> f32 {
  %zero = kj.constant 0 : si64
  %n = kj.dim %a axis 0 : !vector
  %at = kj.checked_index %i for %i : si64 axis %zero of [%n]
  %x = kj.load %a[%at] : !vector
  kj.return %x : f32
}

// The load is skipped, and only the way that uses its value fails.
// CHECK-LABEL: @used_late
// CHECK:         %[[INSIDE:.*]] = kj.cmp lt
// CHECK-NOT:     kj.check
// CHECK:         kj.cond_br %[[INSIDE]]
// CHECK-NOT:     kj.check
// CHECK:         kj.cond_br %arg2
// CHECK:         kj.check %[[INSIDE]]
// CHECK-NEXT:    kj.store
// CHECK-NOT:     kj.check

// A proof must show that the load itself is inside.
// PROOFS-LABEL: @used_late
// PROOFS:         %[[LOW:.*]] = kj.cmp ge %arg1
// PROOFS-NEXT:    kj.check %[[LOW]]
// PROOFS-NEXT:    %[[HIGH:.*]] = kj.cmp lt %arg1
// PROOFS-NEXT:    kj.check %[[HIGH]]
// PROOFS-NEXT:    kj.load
kj.func private @used_late(%a: !vector, %i: si64, %wanted: i1) {
  %zero = kj.constant 0 : si64
  %n = kj.dim %a axis 0 : !vector
  %at = kj.checked_index %i for %i : si64 axis %zero of [%n]
  %x = kj.load %a[%at] : !vector
  kj.cond_br %wanted, ^use, ^done
^use:
  kj.store %x, %a[%zero] : !vector
  kj.br ^done
^done:
  kj.return
}

// CHECK-LABEL: @eager
// CHECK:         kj.check {{.*}} is out of bounds for .flat of
kj.func private @eager(%i: si64, %m: si64, %n: si64) {
  %flat = kj.constant -1 : si64
  %at = kj.checked_index eager %i for %i : si64 axis %flat of [%m, %n]
  kj.return
}

// CHECK-LABEL: @chosen
// CHECK:         %[[INSIDE:.*]] = kj.cmp lt
// CHECK:         %[[FLAG:.*]] = kj.select %arg2, %[[INSIDE]],
// CHECK:         kj.check %[[FLAG]]
// CHECK-NEXT:    kj.select %arg2, %{{.*}}, %arg3
kj.func private @chosen(%a: !vector, %i: si64, %wanted: i1, %other: f32) -> f32 {
  %zero = kj.constant 0 : si64
  %n = kj.dim %a axis 0 : !vector
  %at = kj.checked_index %i for %i : si64 axis %zero of [%n]
  %x = kj.load %a[%at] : !vector
  %y = kj.select %wanted, %x, %other : f32
  kj.return %y : f32
}

// One branch passes the value both to a sure use and to an unsure one.
// CHECK-LABEL: @passed_twice
// CHECK:         %[[INSIDE:.*]] = kj.cmp lt
// CHECK:         kj.check %[[INSIDE]]
// CHECK-NEXT:    kj.br ^[[JOIN:.*]](%[[X:[0-9]+]], %[[X]], %[[INSIDE]], %arg1 :
// CHECK:       ^[[JOIN]](%{{.*}}: f32, %{{.*}}: f32, %[[FLAG:.*]]: i1,
// CHECK:         kj.check %[[FLAG]]
kj.func private @passed_twice(%a: !vector, %i: si64, %first: i1, %second: i1, %other: f32) {
  %zero = kj.constant 0 : si64
  %n = kj.dim %a axis 0 : !vector
  %at = kj.checked_index %i for %i : si64 axis %zero of [%n]
  %x = kj.load %a[%at] : !vector
  kj.cond_br %first, ^takes, ^leaves
^takes:
  kj.br ^join(%x, %x : f32, f32)
^leaves:
  kj.br ^join(%other, %other : f32, f32)
^join(%sure: f32, %unsure: f32):
  kj.store %sure, %a[%zero] : !vector
  kj.cond_br %second, ^use, ^done
^use:
  kj.store %unsure, %a[%zero] : !vector
  kj.br ^done
^done:
  kj.return
}

// CHECK-LABEL: @only_the_shape
// CHECK-NOT:     kj.check
// CHECK:         kj.return
kj.func private @only_the_shape(%a: !matrix, %i: si64, %m: si64, %n: si64) -> si64 {
  %zero = kj.constant 0 : si64
  %at = kj.checked_index %i for %i : si64 axis %zero of [%m, %n]
  %row = kj.pick %a axis 0 at %at : !matrix to !vector
  %size = kj.dim %row axis 0 : !vector
  kj.return %size : si64
}
