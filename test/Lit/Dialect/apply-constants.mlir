// RUN: kjit-opt %s --kj-apply-constants --kj-apply-ranges --kj-simplify | FileCheck %s

!matrix = !kj.array<si64, 2, c, global>

module attributes {kj.block = array<i16: 32, 1, 1>} {

// CHECK-LABEL: @fixed
// CHECK-DAG:     %[[THREE:.*]] = kj.constant 3 : si64
// CHECK-DAG:     %[[EIGHT:.*]] = kj.constant 8 : si64
// CHECK-DAG:     %[[ROWS:.*]] = kj.dim %arg0 axis 0
// CHECK:         kj.store %[[THREE]], %arg0[%[[ROWS]], %[[EIGHT]]]
kj.func @fixed(%a: !matrix {kj.extents = array<i64: 0, 8>}, %n: si64 {kj.value = 3}) {
  %rows = kj.dim %a axis 0 : !matrix
  %columns = kj.dim %a axis 1 : !matrix
  kj.store %n, %a[%rows, %columns] : !matrix
  kj.return
}

// CHECK-LABEL: @block
// CHECK-DAG:     %[[SIZE:.*]] = kj.constant 32 : si32
// CHECK-DAG:     %[[ZERO:.*]] = kj.constant 0 : si32
// CHECK-DAG:     %[[X:.*]] = kj.position thread_idx axis 0
// CHECK:         kj.return %[[SIZE]], %[[X]], %[[ZERO]]
kj.func private @block() -> (si32, si32, si32) {
  %size = kj.position block_dim axis 0
  %x = kj.position thread_idx axis 0
  %y = kj.position thread_idx axis 1
  kj.return %size, %x, %y : si32, si32, si32
}

}
