// RUN: kjit-opt %s --kj-form-loops | FileCheck %s
// RUN: kjit-opt %s --kj-form-loops | kjit-opt --kj-flatten-loops | FileCheck %s --check-prefix=FLAT --implicit-check-not=kj.for

!vector = !kj.array<f32, 1, c, global>

// CHECK-LABEL: @total
// CHECK:      kj.for up %[[ZERO:.*]] to %arg1 by %{{.*}} overflow(never) : si64 carrying(%arg2 : f32) {
// CHECK-NEXT: ^bb0(%[[I:.*]]: si64, %[[SUM:.*]]: f32):
// CHECK:        kj.load %arg0[%[[I]]]
// CHECK-NEXT:   %[[NEXT:.*]] = kj.add %[[SUM]]
// CHECK-NEXT:   kj.continue %[[NEXT]] : f32
// CHECK-NEXT: } then ^[[DONE:.*]]
// CHECK-NEXT: ^[[DONE]](%[[TOTAL:.*]]: f32):
// CHECK-NEXT: kj.return %[[TOTAL]]

// FLAT-LABEL: @total
// FLAT:      ^[[HEADER:bb[0-9]+]](%[[I:.*]]: si64, %[[SUM:.*]]: f32):
// FLAT-NEXT:   kj.cmp lt %[[I]], %arg1
// FLAT:        kj.add exact %[[I]]
// FLAT-NEXT:   kj.br ^[[HEADER]]
// FLAT:        kj.return %[[SUM]]
kj.func private @total(%a: !vector, %n: si64, %first: f32) -> f32 {
  %zero = kj.constant 0 : si64
  %one = kj.constant 1 : si64
  kj.br ^head(%first, %zero : f32, si64)
^head(%sum: f32, %i: si64):
  %more = kj.cmp lt %i, %n : si64
  kj.cond_br %more, ^body, ^done
^body:
  %x = kj.load %a[%i] : !vector
  %next = kj.add %sum, %x : f32
  %j = kj.add %i, %one : si64
  kj.br ^head(%next, %j : f32, si64)
^done:
  kj.return %sum : f32
}

// A counter that is read afterwards is carried too, and each exit gets it.
// CHECK-LABEL: @search
// CHECK:      kj.for up %{{.*}} overflow(wraps) : si64 carrying(%{{.*}} : si64) {
// CHECK-NEXT: ^bb0(%[[I:.*]]: si64, %{{.*}}: si64):
// CHECK:        kj.break 1(%[[I]] : si64)
// CHECK:      } then ^{{.*}}, ^
// CHECK:      ^{{.*}}(%[[FOUND:.*]]: si64): // 2 preds
// CHECK-NEXT:   kj.return %[[FOUND]]
kj.func private @search(%a: !vector, %n: si64, %step: si64, %key: f32) -> si64 {
  %zero = kj.constant 0 : si64
  kj.br ^head(%zero : si64)
^head(%i: si64):
  %over = kj.cmp le %n, %i : si64
  kj.cond_br %over, ^after, ^body
^body:
  %x = kj.load %a[%i] : !vector
  %hit = kj.cmp eq %x, %key : f32
  kj.cond_br %hit, ^after, ^again
^again:
  %j = kj.add %i, %step : si64
  kj.br ^head(%j : si64)
^after:
  kj.return %i : si64
}

// CHECK-LABEL: @any_step
// CHECK: kj.for by_sign %arg0 to %arg1 by %arg2 overflow(saturates)

// FLAT-LABEL: @any_step
// FLAT: kj.select
// FLAT: kj.add_sat
kj.func private @any_step(%start: si64, %stop: si64, %step: si64) {
  %zero = kj.constant 0 : si64
  kj.br ^head(%start : si64)
^head(%i: si64):
  %ascends = kj.cmp gt %step, %zero : si64
  %below = kj.cmp lt %i, %stop : si64
  %above = kj.cmp gt %i, %stop : si64
  %more = kj.select %ascends, %below, %above : i1
  kj.cond_br %more, ^body, ^done
^body:
  %j = kj.add_sat %i, %step : si64
  kj.br ^head(%j : si64)
^done:
  kj.return
}

// The first would never end if `n` were the largest number, and the second's bound moves.
// CHECK-LABEL: @uncounted
// CHECK-NOT: kj.for
kj.func private @uncounted(%n: si64) {
  %one = kj.constant 1 : si64
  kj.br ^first(%one : si64)
^first(%i: si64):
  %more = kj.cmp le %i, %n : si64
  kj.cond_br %more, ^step, ^between
^step:
  %j = kj.add %i, %one : si64
  kj.br ^first(%j : si64)
^between:
  kj.br ^second(%one, %n : si64, si64)
^second(%low: si64, %high: si64):
  %apart = kj.cmp lt %low, %high : si64
  kj.cond_br %apart, ^closer, ^done
^closer:
  %up = kj.add %low, %one : si64
  %down = kj.sub %high, %one : si64
  kj.br ^second(%up, %down : si64, si64)
^done:
  kj.return
}
