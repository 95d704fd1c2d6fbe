// RUN: kjit-opt %s --kj-print-origins | FileCheck %s
// RUN: sed 's/{kj.disjoint_arrays}/{}/' %s | kjit-opt --kj-print-origins | FileCheck %s --check-prefix=MAY-OVERLAP

// MAY-OVERLAP:     kj.load
// MAY-OVERLAP-NOT: invariant

!row = !kj.array<f32, 1, c, global>
!tile = !kj.array<f32, 1, c, shared>

module attributes {kj.disjoint_arrays} {
  kj.func @k(%a: !row, %b: !row, %i: si64, %c: i1) {
    %view = kj.slice %a axis 0 from %i count %i : !row to !row
    // CHECK: kj.load {{.*}} {origins = "0 invariant"}
    %0 = kj.load %view[%i] : !row
    %same = kj.call @written(%b, %i, %0) : (!row, si64, f32) -> !row
    // CHECK: kj.load {{.*}} {origins = "1"}
    %1 = kj.load %same[%i] : !row

    %s = kj.shared "s" [4] : !tile
    %again = kj.shared "s" [4] : !tile
    %t = kj.shared "t" [4] : !tile
    // CHECK-COUNT-2: kj.load {{.*}} {origins = "2"}
    %2 = kj.load %s[%i] : !tile
    %3 = kj.load %again[%i] : !tile
    // CHECK: kj.load {{.*}} {origins = "3"}
    %4 = kj.load %t[%i] : !tile
    kj.cond_br %c, ^left, ^right
  ^left:
    kj.br ^exit(%a : !row)
  ^right:
    kj.br ^exit(%b : !row)
  ^exit(%either: !row):
    // CHECK: kj.load {{.*}} {origins = "0, 1"}
    %5 = kj.load %either[%i] : !row
    kj.return
  }

  kj.func private @written(%a: !row, %i: si64, %x: f32) -> !row {
    kj.store %x, %a[%i] : !row
    kj.return %a : !row
  }
}
