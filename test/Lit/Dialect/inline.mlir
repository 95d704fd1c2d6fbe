// RUN: kjit-opt %s --kj-inline | FileCheck %s --check-prefix=ALL --implicit-check-not=kj.call --implicit-check-not=private
// RUN: kjit-opt %s --kj-inline=budget=1 | FileCheck %s --check-prefix=SMALL --implicit-check-not=@once --implicit-check-not=@scratch
// RUN: kjit-opt %s --kj-inline=budget=0 | FileCheck %s --check-prefix=NEEDED --implicit-check-not=@scratch

!local = !kj.array<f32, 1, c, local>

// ALL-COUNT-2:    kj.neg
// ALL:            kj.barrier
// SMALL-COUNT-2:  kj.call @twice
// SMALL:          kj.barrier
// NEEDED-COUNT-2: kj.call @twice
// NEEDED:         kj.call @once
// NEEDED-COUNT-2: kj.local
kj.func @k(%x: f32) {
  %0 = kj.call @twice(%x) : (f32) -> f32
  %1 = kj.call @twice(%0) : (f32) -> f32
  kj.call @once() : () -> ()
  %2 = kj.call @scratch() : () -> !local
  %3 = kj.call @scratch() : () -> !local
  kj.return
}

kj.func private @twice(%x: f32) -> f32 {
  %0 = kj.neg %x : f32
  kj.return %0 : f32
}

kj.func private @once() {
  kj.barrier
  kj.return
}

kj.func private @scratch() -> !local {
  %0 = kj.local [4] : !local
  kj.return %0 : !local
}
