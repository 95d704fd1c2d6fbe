// Every operation prints as it is written, and survives the generic form.
// RUN: kjit-opt %s > %t
// RUN: kjit-opt %s --mlir-print-op-generic | kjit-opt | diff - %t
// RUN: FileCheck %s < %t

!row = !kj.array<f32, 1, c, global>
!matrix = !kj.array<f32, 2, c, global>
!heap = !kj.array<f32, 1, c, generic, owned>

kj.func private @scalars(%i: si64, %x: f32) -> f32 {
  // CHECK: kj.constant 5 : si64
  %five = kj.constant 5 : si64
  // CHECK: kj.zero : complex<f32>
  %zero = kj.zero : complex<f32>
  // CHECK: kj.cast %{{.+}} : si64 to ui8
  %byte = kj.cast %i : si64 to ui8
  // CHECK: kj.add exact %{{.+}}, %{{.+}} : si64
  %0 = kj.add exact %i, %five : si64
  // CHECK: kj.sub %{{.+}}, %{{.+}} : si64
  %1 = kj.sub %i, %five : si64
  // CHECK: kj.mul %{{.+}}, %{{.+}} : f32
  %2 = kj.mul %x, %x : f32
  // CHECK: kj.div %{{.+}}, %{{.+}} : f32
  %3 = kj.div %x, %x : f32
  // CHECK: kj.floordiv %{{.+}}, %{{.+}} : si64
  %4 = kj.floordiv %i, %five : si64
  // CHECK: kj.mod %{{.+}}, %{{.+}} : si64
  %5 = kj.mod %i, %five : si64
  // CHECK: kj.and %{{.+}}, %{{.+}} : si64
  %6 = kj.and %i, %five : si64
  // CHECK: kj.or %{{.+}}, %{{.+}} : si64
  %7 = kj.or %i, %five : si64
  // CHECK: kj.xor %{{.+}}, %{{.+}} : si64
  %8 = kj.xor %i, %five : si64
  // CHECK: kj.shl %{{.+}}, %{{.+}} : si64
  %9 = kj.shl %i, %five : si64
  // CHECK: kj.shr %{{.+}}, %{{.+}} : si64
  %10 = kj.shr %i, %five : si64
  // CHECK: kj.min %{{.+}}, %{{.+}} : si64
  %11 = kj.min %i, %five : si64
  // CHECK: kj.max %{{.+}}, %{{.+}} : f32
  %12 = kj.max %x, %x : f32
  // CHECK: kj.add_sat %{{.+}}, %{{.+}} : si64
  %13 = kj.add_sat %i, %five : si64
  // CHECK: kj.neg %{{.+}} : f32
  %14 = kj.neg %x : f32
  // CHECK: kj.bits count_ones %{{.+}} : si64
  %ones = kj.bits count_ones %i : si64
  // CHECK: kj.print ["x is ", "\0A"](%{{.+}} : f32)
  kj.print ["x is ", "\0A"](%x : f32)
  // CHECK: kj.fma %{{.+}}, %{{.+}}, %{{.+}} : f32
  %15 = kj.fma %x, %x, %x : f32
  // CHECK: kj.math "atan2"(%{{.+}}, %{{.+}}) : f32
  %16 = kj.math "atan2"(%x, %x) : f32
  // CHECK: kj.cmp lt %{{.+}}, %{{.+}} : si64
  %less = kj.cmp lt %i, %five : si64
  // CHECK: kj.select %{{.+}}, %{{.+}}, %{{.+}} : f32
  %17 = kj.select %less, %x, %x : f32
  // CHECK: kj.complex %{{.+}}, %{{.+}} : complex<f32>
  %z = kj.complex %x, %x : complex<f32>
  // CHECK: kj.real %{{.+}} : complex<f32>
  %18 = kj.real %z : complex<f32>
  // CHECK: kj.imag %{{.+}} : complex<f32>
  %19 = kj.imag %z : complex<f32>
  // CHECK: kj.wrap_index %{{.+}}, %{{.+}}
  %20 = kj.wrap_index %i, %five
  // CHECK: kj.checked_index %{{.+}} for %{{.+}} : ui8 axis %{{.+}} of [%{{.+}}, %{{.+}}]
  %21 = kj.checked_index %20 for %byte : ui8 axis %i of [%five, %i]
  // CHECK: kj.checked_index eager required %{{.+}} for
  %22 = kj.checked_index eager required %20 for %i : si64 axis %i of [%five]
  // CHECK: kj.slice_indices %{{.+}} to %{{.+}} by %{{.+}}
  %first, %count = kj.slice_indices %five to %i by %five
  // CHECK: kj.return %{{.+}} : f32
  kj.return %x : f32
}

kj.func @arrays(%m: !matrix, %i: si64, %x: f32) {
  // CHECK: kj.alloc unchecked [%{{.+}}] : !kj.array<f32, 1, c, generic, owned>
  %heap = kj.alloc unchecked [%i] : !heap
  // CHECK: kj.local [3, 3] : !kj.array<ui8, 2, c, local>
  %local = kj.local [3, 3] : !kj.array<ui8, 2, c, local>
  // CHECK: kj.table [2] "\01\02" : !kj.array<ui8, 1, c, global>
  %table = kj.table [2] "\01\02" : !kj.array<ui8, 1, c, global>
  // CHECK: kj.shared "tile" [] : !kj.array<i1, 0, c, shared>
  %tile = kj.shared "tile" [] : !kj.array<i1, 0, c, shared>
  // CHECK: kj.dynamic_shared : !kj.array<si32, 1, c, shared>
  %pool = kj.dynamic_shared : !kj.array<si32, 1, c, shared>
  // CHECK: kj.dim %{{.+}} axis 1 : !kj.array<f32, 2, c, global>
  %n = kj.dim %m axis 1 : !matrix
  // CHECK: kj.stride %{{.+}} axis 0 : !kj.array<f32, 2, c, global>
  %stride = kj.stride %m axis 0 : !matrix
  // CHECK: kj.pick %{{.+}} axis 0 at %{{.+}} : !kj.array<f32, 2, c, global> to !kj.array<f32, 1, c, global>
  %row = kj.pick %m axis 0 at %i : !matrix to !row
  // CHECK: kj.slice %{{.+}} axis 0 from %{{.+}} count %{{.+}} by %{{.+}} : !kj.array<f32, 1, c, global> to !kj.array<f32, 1, strided, global>
  %part = kj.slice %row axis 0 from %i count %n by %i : !row to !kj.array<f32, 1, strided, global>
  // CHECK: kj.new_axis %{{.+}} axis 1 : !kj.array<f32, 1, c, global> to !kj.array<f32, 2, strided, global>
  %column = kj.new_axis %row axis 1 : !row to !kj.array<f32, 2, strided, global>
  // CHECK: kj.transpose %{{.+}} : !kj.array<f32, 2, c, global> to !kj.array<f32, 2, fortran, global>
  %t = kj.transpose %m : !matrix to !kj.array<f32, 2, fortran, global>
  // CHECK: kj.widen %{{.+}} : !kj.array<f32, 1, c, global> to !kj.array<f32, 1, c, generic, owned>
  %any = kj.widen %row : !row to !heap
  // CHECK: kj.retain %{{.+}} : !kj.array<f32, 1, c, generic, owned>
  kj.retain %heap : !heap
  // CHECK: kj.release %{{.+}} : !kj.array<f32, 1, c, generic, owned>
  kj.release %heap : !heap
  // CHECK: kj.has_owner %{{.+}} : !kj.array<f32, 1, c, generic, owned>
  %ok = kj.has_owner %heap : !heap
  // CHECK: kj.store %{{.+}}, %{{.+}}[%{{.+}}, %{{.+}}] : !kj.array<f32, 2, c, global>
  kj.store %x, %m[%i, %i] : !matrix
  // CHECK: kj.elemental [%{{.+}}] : !kj.expr<f32, 1> {
  %e = kj.elemental [%n] : !kj.expr<f32, 1> {
  ^body(%j: si64):
    // CHECK: kj.load %{{.+}}[%{{.+}}] : !kj.array<f32, 1, c, global>
    %y = kj.load %row[%j] : !row
    // CHECK: kj.yield %{{.+}} : f32
    kj.yield %y : f32
  }
  // CHECK: kj.materialize %{{.+}} : !kj.expr<f32, 1> to !kj.array<f32, 1, c, generic, owned>
  %copy = kj.materialize %e : !kj.expr<f32, 1> to !heap
  // CHECK: kj.assign direct %{{.+}} to %{{.+}} : !kj.expr<f32, 1> to !kj.array<f32, 1, c, global>
  kj.assign direct %e to %row : !kj.expr<f32, 1> to !row
  // CHECK: kj.return
  kj.return
}

kj.func @threads(%row: !row, %i: si64, %x: f32, %mask: ui32, %flag: i1) {
  // CHECK: kj.position block_dim axis 2
  %t = kj.position block_dim axis 2
  // CHECK: kj.lane
  %lane = kj.lane
  // CHECK: kj.barrier
  kj.barrier
  // CHECK: kj.barrier_tally count %{{.+}}
  %count = kj.barrier_tally count %flag
  // CHECK: kj.fence system
  kj.fence system
  // CHECK: kj.sync_warp %{{.+}}
  kj.sync_warp %mask
  // CHECK: kj.shuffle butterfly %{{.+}}, %{{.+}}, %{{.+}} : f32
  %other = kj.shuffle butterfly %mask, %x, %mask : f32
  // CHECK: kj.vote ballot %{{.+}}, %{{.+}}
  %bits = kj.vote ballot %mask, %flag
  // CHECK: kj.atomic compare_exchange %{{.+}}[%{{.+}}], %{{.+}} if %{{.+}} : !kj.array<f32, 1, c, global>
  %old = kj.atomic compare_exchange %row[%i], %x if %other : !row
  // CHECK: kj.call @scalars(%{{.+}}, %{{.+}}) : (si64, f32) -> f32
  %y = kj.call @scalars(%i, %x) : (si64, f32) -> f32
  // CHECK: kj.check %{{.+}}, "ValueError" ["no"]
  kj.check %flag, "ValueError" ["no"]
  // CHECK: kj.cond_br %{{.+}}, ^{{.+}}, ^{{.+}}
  kj.cond_br %flag, ^report, ^raise
^report:
  // CHECK: kj.report "KeyError" ["", ""](%{{.+}} : si64)
  kj.report "KeyError" ["", ""](%i : si64)
  // CHECK: kj.br ^{{.+}}(%{{.+}} : f32)
  kj.br ^exit(%y : f32)
^raise:
  // CHECK: kj.raise "ValueError" ["size ", " is odd"](%{{.+}} : si64)
  kj.raise "ValueError" ["size ", " is odd"](%i : si64)
^exit(%unused: f32):
  // CHECK: kj.return
  kj.return
}
