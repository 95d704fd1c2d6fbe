// RUN: kjit-opt %s --kj-simplify | FileCheck %s

!row = !kj.array<f32, 1, c, global>
!matrix = !kj.array<f32, 2, c, global>
!turned = !kj.array<f32, 2, fortran, global>

// CHECK-LABEL: @constants
// CHECK-DAG:     %[[FLOOR:.*]] = kj.constant -4 : si64
// CHECK-DAG:     %[[WRAPPED:.*]] = kj.constant 249 : ui8
// CHECK-DAG:     %[[SATURATED:.*]] = kj.constant 127 : si8
// CHECK:         kj.return %[[FLOOR]], %[[WRAPPED]], %[[SATURATED]]
kj.func private @constants() -> (si64, ui8, si8) {
  %a = kj.constant -7 : si64
  %b = kj.constant 2 : si64
  %large = kj.constant 1.0e9 : f32
  %0 = kj.floordiv %a, %b : si64
  %1 = kj.cast %a : si64 to ui8
  %2 = kj.cast %large : f32 to si8
  kj.return %0, %1, %2 : si64, ui8, si8
}

// CHECK-LABEL: @identities
// CHECK-NEXT:    kj.return %arg0, %arg1
kj.func private @identities(%i: si32, %x: f32) -> (si32, f32) {
  %one = kj.constant 1 : si32
  %0 = kj.mul %one, %i : si32
  %1 = kj.cast %0 : si32 to si64
  %2 = kj.cast %1 : si64 to si32
  %same = kj.cmp le %2, %i : si32
  %3 = kj.select %same, %2, %one : si32
  %z = kj.complex %x, %x : complex<f32>
  %4 = kj.imag %z : complex<f32>
  %5 = kj.neg %4 : f32
  %6 = kj.neg %5 : f32
  kj.return %3, %6 : si32, f32
}

// -0.0, NaN, lost bits and another libm each forbid one of these.
// CHECK-LABEL: @not_identities
// CHECK:         kj.add
// CHECK:         kj.cmp eq
// CHECK:         kj.cast %arg0 : si64 to si32
// CHECK:         kj.cast %{{.*}} : si32 to si64
// CHECK:         kj.math "cos"
kj.func private @not_identities(%i: si64, %x: f32) -> (f32, i1, si64, f32) {
  %zero = kj.constant 0.0 : f32
  %0 = kj.add %x, %zero : f32
  %1 = kj.cmp eq %x, %x : f32
  %2 = kj.cast %i : si64 to si32
  %3 = kj.cast %2 : si32 to si64
  %4 = kj.math "cos"(%zero) : f32
  kj.return %0, %1, %3, %4 : f32, i1, si64, f32
}

// CHECK-LABEL: @extent_of_a_view
// CHECK-NEXT:    %[[N:.*]] = kj.dim %arg0 axis 1
// CHECK-NEXT:    kj.return %[[N]]
kj.func private @extent_of_a_view(%m: !matrix, %i: si64) -> si64 {
  %t = kj.transpose %m : !matrix to !turned
  %row = kj.pick %t axis 1 at %i : !turned to !row
  %n = kj.dim %row axis 0 : !row
  kj.return %n : si64
}

// CHECK-LABEL: @decided_control
// CHECK-NEXT:    kj.return %arg0
kj.func private @decided_control(%x: f32, %y: f32) -> f32 {
  %true = kj.constant true
  kj.check %true, "ValueError" ["never"]
  kj.cond_br %true, ^yes, ^no
^yes:
  kj.br ^exit(%x : f32)
^no:
  kj.br ^exit(%y : f32)
^exit(%result: f32):
  kj.return %result : f32
}

// CHECK-LABEL: @reads_are_shared_between_writes
// CHECK:         %[[BEFORE:.*]] = kj.load
// CHECK-NEXT:    kj.store %[[BEFORE]]
// CHECK-NEXT:    %[[AFTER:.*]] = kj.load
// CHECK-NEXT:    kj.barrier
// CHECK-NEXT:    %[[LAST:.*]] = kj.load
// CHECK-NEXT:    kj.return %[[BEFORE]], %[[AFTER]], %[[AFTER]], %[[LAST]]
kj.func private @reads_are_shared_between_writes(%a: !row, %b: !row, %i: si64) -> (f32, f32, f32, f32) {
  %0 = kj.load %a[%i] : !row
  %1 = kj.load %a[%i] : !row
  kj.store %1, %b[%i] : !row
  %2 = kj.load %a[%i] : !row
  %3 = kj.load %a[%i] : !row
  kj.barrier
  %4 = kj.load %a[%i] : !row
  kj.return %0, %2, %3, %4 : f32, f32, f32, f32
}

// CHECK-LABEL: @only_what_dominates_is_shared
// CHECK:         %[[SUM:.*]] = kj.add
// CHECK:         %[[LEFT:.*]] = kj.mul %[[SUM]], %[[SUM]]
// CHECK-NEXT:    kj.return %[[LEFT]], %[[SUM]]
// CHECK-NOT:     kj.add
// CHECK:         %[[RIGHT:.*]] = kj.mul %[[SUM]], %[[SUM]]
// CHECK-NEXT:    kj.return %[[RIGHT]], %[[RIGHT]]
kj.func private @only_what_dominates_is_shared(%x: f32, %y: f32, %c: i1) -> (f32, f32) {
  %sum = kj.add %x, %y : f32
  kj.cond_br %c, ^left, ^right
^left:
  %0 = kj.mul %sum, %sum : f32
  kj.return %0, %sum : f32, f32
^right:
  %again = kj.add %x, %y : f32
  %1 = kj.mul %again, %sum : f32
  %2 = kj.mul %sum, %sum : f32
  kj.return %1, %2 : f32, f32
}

// CHECK-LABEL: @barriers_stay_apart
// CHECK:         kj.load
// CHECK-COUNT-2: kj.barrier
// CHECK:         kj.load
kj.func private @barriers_stay_apart(%a: !row, %i: si64, %c: i1) -> (f32, f32) {
  %before = kj.load %a[%i] : !row
  kj.cond_br %c, ^left, ^right
^left:
  kj.barrier
  kj.br ^exit
^right:
  kj.barrier
  kj.br ^exit
^exit:
  %after = kj.load %a[%i] : !row
  kj.return %before, %after : f32, f32
}

// CHECK-LABEL: @expressions_stay_with_their_consumers
// CHECK-COUNT-2: kj.elemental
kj.func @expressions_stay_with_their_consumers(%a: !row, %n: si64, %x: f32, %c: i1) {
  %first = kj.elemental [%n] : !kj.expr<f32, 1> {
  ^body(%i: si64):
    kj.yield %x : f32
  }
  kj.assign %first to %a : !kj.expr<f32, 1> to !row
  kj.cond_br %c, ^again, ^exit
^again:
  %second = kj.elemental [%n] : !kj.expr<f32, 1> {
  ^body(%i: si64):
    kj.yield %x : f32
  }
  kj.assign %second to %a : !kj.expr<f32, 1> to !row
  kj.br ^exit
^exit:
  kj.return
}

// A checked index goes if it is known to be inside, or is neither used nor eager.
// CHECK-LABEL: @checked_indices
// CHECK-DAG:     %[[TWO:.*]] = kj.constant 2 :
// CHECK-DAG:     %[[THREE:.*]] = kj.constant 3 :
// CHECK-NOT:     kj.checked_index
// CHECK:         %[[PAST:.*]] = kj.checked_index %[[THREE]] for
// CHECK-NEXT:    kj.checked_index eager %arg0 for
// CHECK-NEXT:    kj.return %[[TWO]], %[[PAST]]
kj.func private @checked_indices(%i: si64) -> (si64, si64) {
  %zero = kj.constant 0 : si64
  %two = kj.constant 2 : si64
  %three = kj.constant 3 : si64
  %last = kj.checked_index %two for %two : si64 axis %zero of [%three]
  %unused = kj.checked_index %i for %i : si64 axis %zero of [%two]
  %past = kj.checked_index %three for %three : si64 axis %zero of [%three]
  %eager = kj.checked_index eager %i for %i : si64 axis %zero of [%three]
  kj.return %last, %past : si64, si64
}
