// RUN: kjit-opt %s --convert-kj-to-llvm | FileCheck %s --check-prefixes=CHECK,ANY --implicit-check-not=invariant --implicit-check-not=alias_scopes
// RUN: sed 's/^module/module attributes {kj.small_arrays, kj.disjoint_arrays}/' %s \
// RUN:   | kjit-opt --convert-kj-to-llvm | FileCheck %s --check-prefixes=CHECK,TUNED

!matrix = !kj.array<f32, 2, c, global>
!strided = !kj.array<f32, 1, strided, global>

module {
  // CHECK-LABEL: llvm.func @copy
  kj.func @copy(%from: !matrix, %to: !strided, %i: si64) {
    // CHECK-COUNT-2: llvm.addrspacecast {{.*}} to !llvm.ptr<1>

    // A contiguous array counts in elements.
    // ANY:   llvm.getelementptr inbounds {{.*}} : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, f32
    // TUNED: llvm.getelementptr inbounds {{.*}} : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, f32
    // TUNED: llvm.load %{{.*}} invariant {alias_scopes = [#[[FROM:[a-z_0-9]+]]], {{.*}}noalias_scopes = [#[[TO:[a-z_0-9]+]]]
    %x = kj.load %from[%i, %i] : !matrix

    // ANY:   llvm.getelementptr inbounds {{.*}} : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, i8
    // TUNED: llvm.getelementptr inbounds {{.*}} : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i8
    // TUNED: llvm.store {{.*}} {alias_scopes = [#[[TO]]], {{.*}}noalias_scopes = [#[[FROM]]]
    kj.store %x, %to[%i] : !strided

    // TUNED-NOT: invariant
    // CHECK:     llvm.load %{{[0-9]+}} {
    %y = kj.load %to[%i] : !strided

    // An empty slice may start outside its array.
    // CHECK: llvm.getelementptr %
    %view = kj.slice %to axis 0 from %i count %i : !strided to !strided
    kj.return
  }
}
