// RUN: kjit-opt %s --kj-print-ranges --split-input-file | FileCheck %s

// CHECK-LABEL: @arithmetic
kj.func @arithmetic(%byte: ui8, %any: si64) {
  %ten = kj.constant 10 : si64
  // CHECK: kj.cast {{.*}} "0..255"
  %wide = kj.cast %byte : ui8 to si64
  // CHECK: kj.sub {{.*}} "-10..245"
  %0 = kj.sub %wide, %ten : si64
  // CHECK: kj.mod {{.*}} "0..9"
  %1 = kj.mod %any, %ten : si64
  // A sum that may wrap may be anything.
  // CHECK: kj.add {{.*}} "-9223372036854775808..9223372036854775807"
  %2 = kj.add %any, %ten : si64
  // CHECK: kj.cast {{.*}} "-128..127"
  %3 = kj.cast %0 : si64 to si8
  kj.return
}

// A comparison holds only where its branch must have been taken.
// CHECK-LABEL: @guards
kj.func @guards(%i: si8) {
  %ten = kj.constant 10 : si8
  %small = kj.cmp lt %i, %ten : si8
  kj.cond_br %small, ^yes, ^no
^yes:
  // CHECK: kj.cast {{.*}} "-128..9"
  %0 = kj.cast %i : si8 to si64
  kj.br ^exit
^no:
  // CHECK: kj.cast {{.*}} "10..127"
  %1 = kj.cast %i : si8 to si64
  kj.br ^exit
^exit:
  // CHECK: kj.cast {{.*}} "-128..127"
  %2 = kj.cast %i : si8 to si64
  kj.return
}

// CHECK-LABEL: @loop
kj.func @loop() {
  %zero = kj.constant 0 : si64
  %one = kj.constant 1 : si64
  %ten = kj.constant 10 : si64
  kj.br ^head(%zero : si64)
^head(%i: si64):
  %more = kj.cmp lt %i, %ten : si64
  kj.cond_br %more, ^body, ^exit
^body:
  // CHECK: kj.add {{.*}} "1..10"
  %next = kj.add %i, %one : si64
  kj.br ^head(%next : si64)
^exit:
  // CHECK: kj.sub {{.*}} "9..9"
  %last = kj.sub %i, %one : si64
  kj.return
}

// A selected comparison guards only if the ranges know which one it is.
// CHECK-LABEL: @selected
kj.func @selected(%i: si8, %unknown: i1) {
  %ten = kj.constant 10 : si8
  %known = kj.cmp le %ten, %ten : si8
  %below = kj.cmp lt %i, %ten : si8
  %above = kj.cmp gt %i, %ten : si8
  %either = kj.select %unknown, %below, %above : i1
  kj.cond_br %either, ^first, ^exit
^first:
  // CHECK: kj.cast {{.*}} "-128..127"
  %0 = kj.cast %i : si8 to si64
  %certain = kj.select %known, %below, %above : i1
  kj.cond_br %certain, ^second, ^exit
^second:
  // CHECK: kj.cast {{.*}} "-128..9"
  %1 = kj.cast %i : si8 to si64
  kj.br ^exit
^exit:
  kj.return
}

// CHECK-LABEL: @any_launch
kj.func @any_launch(%a: !kj.array<f32, 1, c, global>) {
  // CHECK: kj.dim {{.*}} "0..4611686018427387903"
  %n = kj.dim %a axis 0 : !kj.array<f32, 1, c, global>
  // CHECK: kj.position {{.*}} "0..2147483646"
  %b = kj.position block_idx axis 0
  // CHECK: kj.position {{.*}} "0..63"
  %t = kj.position thread_idx axis 2
  kj.return
}

// -----

// CHECK-LABEL: @small_launch
module attributes {kj.small_arrays, kj.small_grid} {
  kj.func @small_launch(%a: !kj.array<f32, 1, c, global>, %size: si64) {
    // CHECK: kj.dim {{.*}} "0..1073741823"
    %n = kj.dim %a axis 0 : !kj.array<f32, 1, c, global>
    %b = kj.position block_idx axis 0
    %d = kj.position block_dim axis 0
    %blocks = kj.cast %b : si32 to si64
    %threads = kj.cast %d : si32 to si64
    // CHECK: kj.mul {{.*}} "0..1073741823"
    %first = kj.mul %blocks, %threads : si64
    // The launch says nothing of the heap.
    // CHECK: kj.dim {{.*}} "0..4611686018427387903"
    %h = kj.alloc [%size] : !kj.array<f32, 1, c, generic, owned>
    %m = kj.dim %h axis 0 : !kj.array<f32, 1, c, generic, owned>
    kj.return
  }
}
