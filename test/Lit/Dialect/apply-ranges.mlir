// RUN: kjit-opt %s --kj-expand-indices --kj-apply-ranges --kj-simplify | FileCheck %s

// CHECK-LABEL: @never_negative
// CHECK-NEXT:    %[[LANE:.*]] = kj.lane
// CHECK-NEXT:    %[[WIDE:.*]] = kj.cast %[[LANE]]
// CHECK-NEXT:    kj.return %[[WIDE]]
kj.func private @never_negative(%n: si64) -> si64 {
  %lane = kj.lane
  %i = kj.cast %lane : si32 to si64
  %at = kj.wrap_index %i, %n
  %limit = kj.constant 32 : si64
  %0 = kj.min %at, %limit : si64
  %1 = kj.mod %0, %limit : si64
  kj.return %1 : si64
}

// CHECK-LABEL: @narrowed
// CHECK:         kj.add exact {{.*}} : si32
// CHECK:         kj.floordiv {{.*}} : ui32
kj.func private @narrowed(%a: ui16) -> si64 {
  %x = kj.cast %a : ui16 to si64
  %sum = kj.add %x, %x : si64
  %0 = kj.floordiv %sum, %x : si64
  kj.return %0 : si64
}

// CHECK-LABEL: @too_wide
// CHECK:         kj.add exact {{.*}} : si64
// CHECK:         kj.floordiv {{.*}} : si64
// CHECK:         kj.shr {{.*}} : si64
// CHECK:         kj.mul %arg2, %arg2 : si64
kj.func private @too_wide(%a: si32, %b: ui8, %any: si64) -> (si64, si64, si64, si64) {
  %x = kj.cast %a : si32 to si64
  %count = kj.cast %b : ui8 to si64
  %0 = kj.add %x, %x : si64
  %1 = kj.floordiv %x, %x : si64
  %2 = kj.shr %x, %count : si64
  %3 = kj.mul %any, %any : si64
  kj.return %0, %1, %2, %3 : si64, si64, si64, si64
}

// CHECK-LABEL: @counter
// CHECK:       ^{{.*}}(%[[I:.*]]: si32):
// CHECK:         kj.cmp lt %[[I]], {{.*}} : si32
// CHECK:         kj.add exact %[[I]], {{.*}} : si32
kj.func @counter(%bound: si16) {
  %zero = kj.constant 0 : si64
  %step = kj.constant 3 : si64
  %n = kj.cast %bound : si16 to si64
  kj.br ^head(%zero : si64)
^head(%i: si64):
  %more = kj.cmp lt %i, %n : si64
  kj.cond_br %more, ^body, ^exit
^body:
  %next = kj.add_sat %i, %step : si64
  kj.br ^head(%next : si64)
^exit:
  kj.return
}

// CHECK-LABEL: @guarded_difference
// CHECK:         kj.cond_br
// CHECK-NOT:     kj.select
// CHECK:         kj.return
// CHECK:         kj.return
kj.func private @guarded_difference(%a: si32, %b: si32, %n: si64) -> si64 {
  %x = kj.cast %a : si32 to si64
  %y = kj.cast %b : si32 to si64
  %ahead = kj.cmp ge %x, %y : si64
  kj.cond_br %ahead, ^ahead, ^behind
^ahead:
  %gap = kj.sub %x, %y : si64
  %at = kj.wrap_index %gap, %n
  kj.return %at : si64
^behind:
  kj.return %n : si64
}

// The difference of 64-bit numbers may wrap.
// CHECK-LABEL: @wrapping_difference
// CHECK:         kj.select
kj.func private @wrapping_difference(%x: si64, %y: si64, %n: si64) -> si64 {
  %ahead = kj.cmp ge %x, %y : si64
  kj.cond_br %ahead, ^ahead, ^behind
^ahead:
  %gap = kj.sub %x, %y : si64
  %at = kj.wrap_index %gap, %n
  kj.return %at : si64
^behind:
  kj.return %n : si64
}
