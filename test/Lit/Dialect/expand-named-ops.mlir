// RUN: kjit-opt %s | kjit-opt --kj-expand-expressions \
// RUN:   | FileCheck %s --implicit-check-not=kj.yield --implicit-check-not=kj.alloc --implicit-check-not=kj.sort

!row = !kj.array<f32, 1, c, global>
!halves = !kj.array<f16, 2, c, global>
!heap = !kj.array<f32, 1, c, generic, owned>

// The first axis is the outer loop, and one thread has no use for the identity.
// CHECK-LABEL: @reduction
// CHECK:         kj.br ^{{.*}}(%{{.*}}, %arg2 : si64, f32)
// CHECK:         kj.cmp lt %{{.*}}, %arg0
// CHECK:       ^{{.*}}(%[[J:.*]]: si64, %[[SOFAR:.*]]: f32):
// CHECK:         kj.cmp lt %[[J]], %arg1
// CHECK:         %[[TERM:.*]] = kj.cast %[[J]]
// CHECK:         kj.add %[[SOFAR]], %[[TERM]]
kj.func private @reduction(%rows: si64, %columns: si64, %x: f32, %zero: f32) -> f32 {
  %r = kj.reduce [%rows, %columns] from %x identity(%zero : f32) : f32 {
  ^body(%i: si64, %j: si64):
    %term = kj.cast %j : si64 to f32
    kj.yield %term : f32
  } combine {
  ^combiner(%earlier: f32, %later: f32):
    %sum = kj.add %earlier, %later : f32
    kj.yield %sum : f32
  }
  kj.return %r : f32
}

// CHECK-LABEL: @product
// CHECK:       ^{{.*}}(%[[K:.*]]: si64, %[[SUM:.*]]: f32):
// CHECK:         kj.cmp lt %[[K]], %arg2
// CHECK:         %[[A:.*]] = kj.load %arg0[%arg3, %[[K]]]
// CHECK:         %[[B:.*]] = kj.load %arg0[%[[K]], %arg4]
// CHECK:         %[[X:.*]] = kj.cast %[[A]] : f16 to f32
// CHECK:         %[[Y:.*]] = kj.cast %[[B]] : f16 to f32
// CHECK:         kj.fma %[[X]], %[[Y]], %[[SUM]]
kj.func private @product(%a: !halves, %n: si64, %depth: si64, %i: si64, %j: si64) -> f32 {
  %c = kj.dot [%depth] row [%i] of [%n] column [%j] of [%n] : f32 {
  ^body(%k: si64, %row: si64, %column: si64):
    %x = kj.load %a[%row, %k] : !halves
    %y = kj.load %a[%k, %column] : !halves
    kj.yield %x, %y : f16, f16
  }
  kj.return %c : f32
}

// CHECK-LABEL: @product_of_bools
// CHECK:         %[[BOTH:.*]] = kj.and %arg1, %arg2
// CHECK:         kj.or %{{.*}}, %[[BOTH]]
kj.func private @product_of_bools(%n: si64, %x: i1, %y: i1) -> i1 {
  %c = kj.dot [%n] : i1 {
  ^body(%k: si64):
    kj.yield %x, %y : i1, i1
  }
  kj.return %c : i1
}

// The scanned axis is the inner loop, and the total stays in its wide type.
// CHECK-LABEL: @scan
// CHECK:         %[[NEW:.*]] = kj.alloc [%arg1, %arg2]
// CHECK:         kj.cmp lt %[[J:.*]], %arg2
// CHECK:       ^[[INNER:.*]](%[[I:.*]]: si64, %[[SOFAR:.*]]: f32):
// CHECK:         kj.cmp lt %[[I]], %arg1
// CHECK:         kj.load %arg0[%[[I]], %[[J]]]
// CHECK:         %[[TOTAL:.*]] = kj.add %[[SOFAR]],
// CHECK:         %[[HALF:.*]] = kj.cast %[[TOTAL]] : f32 to f16
// CHECK:         kj.store %[[HALF]], %[[NEW]][%[[I]], %[[J]]]
// CHECK:         kj.br ^[[INNER]](%{{.*}}, %[[TOTAL]] : si64, f32)
kj.func private @scan(%a: !halves, %rows: si64, %columns: si64, %zero: f32) {
  %axis = kj.constant 0 : si64
  %sums = kj.scan [%rows, %columns] axis %axis from %zero
      : f32 to !kj.array<f16, 2, c, generic, owned> {
  ^body(%i: si64, %j: si64):
    %x = kj.load %a[%i, %j] : !halves
    %term = kj.cast %x : f16 to f32
    kj.yield %term : f32
  } combine {
  ^combiner(%earlier: f32, %later: f32):
    %sum = kj.add %earlier, %later : f32
    kj.yield %sum : f32
  }
  kj.return
}

// The keys are computed once, and sorted where they are stored.
// CHECK-LABEL: @sort
// CHECK:         %[[NEW:.*]] = kj.alloc [%arg1]
// CHECK:         kj.load %arg0
// CHECK-NOT:     %arg0
// CHECK:         kj.cmp le %arg1,
// CHECK:         %[[LOW:.*]] = kj.load %[[NEW]]
// CHECK:         kj.cmp ne %[[LOW]], %[[LOW]] : f32
// CHECK-NOT:     %arg0
// CHECK:         kj.return %[[NEW]]
kj.func private @sort(%a: !row, %n: si64, %axis: si64) -> !heap {
  %sorted = kj.sort [%n] axis %axis : !heap {
  ^body(%i: si64):
    %x = kj.load %a[%i] : !row
    kj.yield %x : f32
  }
  kj.return %sorted : !heap
}

// CHECK-LABEL: @argsort
// CHECK:         %[[NEW:.*]] = kj.alloc [%arg1] : !kj.array<si64,
// CHECK:         kj.store %[[I:.*]], %[[NEW]][%[[I]]]
// CHECK:         %[[LOW:.*]] = kj.load %[[NEW]]
// CHECK:         %[[HIGH:.*]] = kj.load %[[NEW]]
// CHECK:         kj.load %arg0[%[[HIGH]]]
// CHECK:         kj.load %arg0[%[[LOW]]]
// CHECK:         kj.cmp lt %[[HIGH]], %[[LOW]] : si64
kj.func private @argsort(%a: !row, %n: si64, %axis: si64) {
  %order = kj.argsort [%n] axis %axis : !kj.array<si64, 1, c, generic, owned> {
  ^body(%i: si64):
    %x = kj.load %a[%i] : !row
    kj.yield %x : f32
  }
  kj.return
}

// Selects follow an axis that is not constant.
// CHECK-LABEL: @in_place
// CHECK:         %[[IS_LAST:.*]] = kj.cmp eq %arg3,
// CHECK:         %[[LENGTH:.*]] = kj.select %[[IS_LAST]], %arg2, %arg1
// CHECK:         kj.cmp le %[[LENGTH]],
// CHECK:         kj.store %{{.*}}, %arg0[
kj.func private @in_place(%a: !kj.array<si64, 2, c, global>, %rows: si64, %columns: si64, %axis: si64) {
  kj.sort_in_place times %a [%rows, %columns] axis %axis : !kj.array<si64, 2, c, global>
  kj.return
}
