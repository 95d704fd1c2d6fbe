// RUN: kjit-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{a contiguous array of rank 0 or 1 has layout c}}
!bad = !kj.array<f32, 1, fortran, global>

// -----
// expected-error @below {{only a generic array can have an owner}}
!bad = !kj.array<f32, 1, c, shared, owned>

// -----
// expected-error @below {{elements must be scalars}}
!bad = !kj.array<i32, 1, c, global>

// -----
// expected-error @below {{is a kernel, and so returns nothing}}
kj.func @k(%x: f32) -> f32 {
  kj.return %x : f32
}

// -----
// expected-error @below {{takes only global arrays}}
kj.func @k(%a: !kj.array<f32, 1, c, shared>) {
  kj.return
}

// -----
kj.func private @f(%x: f32) {
  // expected-error @below {{does not match the function's results}}
  kj.return %x : f32
}

// -----
kj.func private @f() {
  // expected-error @below {{does not name a device function}}
  kj.call @absent() : () -> ()
  kj.return
}

// -----
kj.func private @f() {
  // expected-error @below {{does not match the callee's type}}
  kj.call @f() : () -> f32
  kj.return
}

// -----
kj.func private @f(%x: f32) {
  // expected-error @below {{names no known function}}
  %y = kj.math "sinc"(%x) : f32
  kj.return
}

// -----
kj.func private @f(%x: f32) {
  // expected-error @below {{needs 2 operands}}
  %y = kj.math "pow"(%x) : f32
  kj.return
}

// -----
kj.func private @f(%i: si64) {
  // expected-error @below {{must be float}}
  %y = kj.div %i, %i : si64
  kj.return
}

// -----
kj.func private @f(%i: si64) {
  // expected-error @below {{needs one more piece of text}}
  kj.report "KeyError" [""](%i : si64)
  kj.return
}

// -----
kj.func private @f(%i: si64) {
  // expected-error @below {{has more values than an error record holds}}
  kj.report "KeyError" [""](
      %i, %i, %i, %i, %i, %i, %i, %i, %i, %i, %i, %i, %i, %i, %i, %i, %i, %i,
      %i, %i, %i, %i, %i, %i, %i, %i, %i, %i, %i, %i, %i, %i, %i, %i, %i :
      si64, si64, si64, si64, si64, si64, si64, si64, si64, si64, si64, si64,
      si64, si64, si64, si64, si64, si64, si64, si64, si64, si64, si64, si64,
      si64, si64, si64, si64, si64, si64, si64, si64, si64, si64, si64)
  kj.return
}

// -----
kj.func private @f(%i: si64) {
  // expected-error @below {{must give}}
  %b = kj.alloc [%i] : !kj.array<f32, 1, c, global>
  kj.return
}

// -----
kj.func private @f() {
  // expected-error @below {{has a negative extent}}
  %b = kj.local [-1] : !kj.array<f32, 1, c, local>
  kj.return
}

// -----
kj.func private @f(%a: !kj.array<f32, 1, c, global>) {
  // expected-error @below {{has axis 1 but rank 1}}
  %n = kj.dim %a axis 1 : !kj.array<f32, 1, c, global>
  kj.return
}

// -----
kj.func private @f(%a: !kj.array<f32, 1, c, global>, %i: si64) {
  // expected-error @below {{must give '!kj.array<f32, 1, strided, global>'}}
  %b = kj.slice %a axis 0 from %i count %i by %i : !kj.array<f32, 1, c, global> to !kj.array<f32, 1, c, global>
  kj.return
}

// -----
kj.func private @f(%m: !kj.array<f32, 2, c, global>, %i: si64) {
  // expected-error @below {{must give '!kj.array<f32, 1, strided, global>'}}
  %b = kj.pick %m axis 1 at %i : !kj.array<f32, 2, c, global> to !kj.array<f32, 1, c, global>
  kj.return
}

// -----
kj.func private @f(%m: !kj.array<f32, 2, c, global>) {
  // expected-error @below {{must give '!kj.array<f32, 2, fortran, global>'}}
  %b = kj.transpose %m : !kj.array<f32, 2, c, global> to !kj.array<f32, 2, c, global>
  kj.return
}

// -----
kj.func private @f(%a: !kj.array<f32, 1, c, global>) {
  // expected-error @below {{claims more than its source's type does}}
  %b = kj.widen %a : !kj.array<f32, 1, c, global> to !kj.array<f32, 1, c, shared>
  kj.return
}

// -----
kj.func private @f(%m: !kj.array<f32, 2, c, global>, %i: si64) {
  // expected-error @below {{needs one index for each axis}}
  %y = kj.load %m[%i] : !kj.array<f32, 2, c, global>
  kj.return
}

// -----
kj.func private @f(%a: !kj.array<f32, 1, c, global>, %i: si64, %x: f32) {
  // expected-error @below {{needs integer elements}}
  %y = kj.atomic bit_or %a[%i], %x : !kj.array<f32, 1, c, global>
  kj.return
}

// -----
kj.func private @f(%a: !kj.array<f32, 1, c, global>, %i: si64, %x: f32) {
  // expected-error @below {{takes an expected value only for compare_exchange}}
  %y = kj.atomic add %a[%i], %x if %x : !kj.array<f32, 1, c, global>
  kj.return
}

// -----
kj.func private @f(%a: !kj.array<f32, 1, c, global>) {
  // expected-error @below {{needs an array of an owned type}}
  kj.retain %a : !kj.array<f32, 1, c, global>
  kj.return
}

// -----
kj.func private @f(%i: si64, %x: f32) {
  // expected-error @below {{has a body with the wrong arguments}}
  %e = kj.elemental [%i] : !kj.expr<f32, 1> {
  ^body(%j: f32):
    kj.yield %x : f32
  }
  kj.return
}

// -----
kj.func private @f(%i: si64) {
  // expected-error @below {{must yield 'f32'}}
  %e = kj.elemental [%i] : !kj.expr<f32, 1> {
  ^body(%j: si64):
    kj.yield %j : si64
  }
  kj.return
}

// -----
kj.func private @f(%i: si64, %x: f32) {
  // expected-error @below {{needs one extent for each axis}}
  %e = kj.elemental [%i, %i] : !kj.expr<f32, 1> {
  ^body(%j: si64):
    kj.yield %x : f32
  }
  kj.return
}

// -----
kj.func private @f(%i: si64, %x: f32) {
  %e = kj.elemental [%i] : !kj.expr<f32, 1> {
  ^body(%j: si64):
    // expected-error @below {{cannot be part of an array expression}}
    kj.barrier
    kj.yield %x : f32
  }
  kj.return
}

// -----
kj.func private @f(%a: !kj.array<f32, 1, c, global>, %i: si64, %x: f32) {
  %e = kj.elemental [%i] : !kj.expr<f32, 1> {
  ^body(%j: si64):
    kj.yield %x : f32
  }
  kj.br ^next
^next:
  // expected-error @below {{needs a kj.elemental in its own block}}
  kj.assign %e to %a : !kj.expr<f32, 1> to !kj.array<f32, 1, c, global>
  kj.return
}

// -----
kj.func private @f(%c: i1) {
  // expected-error @below {{cannot go to a block with arguments}}
  kj.cond_br %c, ^next, ^next
^next(%y: f32):
  kj.return
}

// -----
kj.func private @f(%i: si64, %n: si64) {
  %one = kj.constant 1 : si64
  // expected-error @below {{has no such axis}}
  %at = kj.checked_index %i for %i : si64 axis %one of [%n]
  kj.return
}
