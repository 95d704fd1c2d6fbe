// RUN: kjit-opt %s --split-input-file --verify-diagnostics

kj.func private @counter(%n: si64) {
  // expected-error @+1 {{needs a body that takes the counter}}
  kj.for up %n to %n by %n overflow(never) : si64 {
  ^body(%i: si32):
    kj.continue
  } then ^done
^done:
  kj.return
}

// -----

kj.func private @exit(%n: si64) {
  // expected-error @+1 {{needs a first exit that takes what it carries}}
  kj.for up %n to %n by %n overflow(never) : si64 carrying(%n : si64) {
  ^body(%i: si64, %last: si64):
    kj.continue %i : si64
  } then ^done
^done:
  kj.return
}

// -----

kj.func private @carries(%n: si64) {
  // expected-error @+1 {{needs one `kj.continue`, of what it carries}}
  kj.for up %n to %n by %n overflow(never) : si64 {
  ^body(%i: si64):
    kj.continue %i : si64
  } then ^done
^done:
  kj.return
}

// -----

kj.func private @nowhere(%n: si64) {
  kj.for up %n to %n by %n overflow(never) : si64 {
  ^body(%i: si64):
    // expected-error @+1 {{names no early exit of its loop}}
    kj.break 1
  } then ^done
^done:
  kj.return
}

// -----

kj.func private @passes(%n: si64) {
  kj.for up %n to %n by %n overflow(never) : si64 {
  ^body(%i: si64):
    // expected-error @+1 {{does not match its exit's arguments}}
    kj.break 1 (%i : si64)
  } then ^done, ^done
^done:
  kj.return
}
