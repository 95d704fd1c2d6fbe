// RUN: kjit-opt %s --kj-expand-indices --kj-simplify | FileCheck %s

// CHECK-LABEL: @wrap
// CHECK:         %[[NEGATIVE:.*]] = kj.cmp lt %arg0,
// CHECK:         %[[FROM_END:.*]] = kj.add %arg0, %arg1
// CHECK:         kj.select %[[NEGATIVE]], %[[FROM_END]], %arg0
kj.func private @wrap(%i: si64, %n: si64) -> si64 {
  %0 = kj.wrap_index %i, %n
  kj.return %0 : si64
}

// slice(100, -5, -3).indices(7) is range(6, 2, -3).
// CHECK-LABEL: @known
// CHECK-DAG:     %[[FIRST:.*]] = kj.constant 6 :
// CHECK-DAG:     %[[COUNT:.*]] = kj.constant 2 :
// CHECK:         kj.return %[[FIRST]], %[[COUNT]]
kj.func private @known() -> (si64, si64) {
  %n = kj.constant 7 : si64
  %start = kj.constant 100 : si64
  %stop = kj.constant -5 : si64
  %step = kj.constant -3 : si64
  %first, %count = kj.slice_indices %n from %start to %stop by %step
  kj.return %first, %count : si64, si64
}

// CHECK-LABEL: @unit_step
// CHECK-NOT:     kj.floordiv
// CHECK:         kj.return
kj.func private @unit_step(%n: si64, %start: si64) -> si64 {
  %back = kj.constant -1 : si64
  %first, %count = kj.slice_indices %n from %start by %back
  kj.return %count : si64
}
