// RUN: kjit-opt %s --split-input-file --verify-diagnostics

kj.func private @f(%n: si64, %x: f32) {
  // expected-error @below {{needs an identity of the results' types}}
  %r = kj.reduce [%n] from %x identity(%n : si64) : f32 {
  ^body(%i: si64):
    kj.yield %x : f32
  } combine {
  ^combiner(%earlier: f32, %later: f32):
    kj.yield %later : f32
  }
  kj.return
}

// -----
kj.func private @f(%n: si64, %x: f32) {
  // expected-error @below {{needs a position as its last result}}
  %r = kj.reduce first_wins [%n] from %x : f32 {
  ^body(%i: si64):
    kj.yield %x : f32
  } combine {
  ^combiner(%earlier: f32, %later: f32):
    kj.yield %later : f32
  }
  kj.return
}

// -----
kj.func private @f(%n: si64, %x: f32) {
  // expected-error @below {{has a body with the wrong arguments}}
  %r = kj.reduce [%n] from %x : f32 {
  ^body(%i: si64):
    kj.yield %x : f32
  } combine {
  ^combiner(%later: f32):
    kj.yield %later : f32
  }
  kj.return
}

// -----
kj.func private @f(%a: !kj.array<f32, 1, c, global>, %n: si64, %x: f32) {
  %r = kj.reduce [%n] from %x : f32 {
  ^body(%i: si64):
    kj.yield %x : f32
  } combine {
  ^combiner(%earlier: f32, %later: f32):
    // expected-error @below {{cannot be part of a combiner}}
    %y = kj.load %a[%n] : !kj.array<f32, 1, c, global>
    kj.yield %later : f32
  }
  kj.return
}

// -----
kj.func private @f(%n: si64, %x: f32) {
  // expected-error @below {{needs one extent for each index of its row and column}}
  %r = kj.dot [%n] row [%n] of [] : f32 {
  ^body(%k: si64, %row: si64):
    kj.yield %x, %x : f32, f32
  }
  kj.return
}

// -----
kj.func private @f(%n: si64, %x: f32) {
  // expected-error @below {{must yield two real factors}}
  %r = kj.dot [%n] : f32 {
  ^body(%i: si64):
    kj.yield %x : f32
  }
  kj.return
}

// -----
kj.func private @f(%a: !kj.array<f32, 1, c, global>, %n: si64, %x: f32) {
  // expected-error @below {{has a first factor that depends on the column}}
  %r = kj.dot [%n] column [%n] of [%n] : f32 {
  ^body(%k: si64, %column: si64):
    %y = kj.load %a[%column] : !kj.array<f32, 1, c, global>
    kj.yield %y, %x : f32, f32
  }
  kj.return
}

// -----
kj.func private @f(%n: si64) {
  // expected-error @below {{has a second factor that depends on the row}}
  %r = kj.dot [%n] row [%n] of [%n] : f32 {
  ^body(%k: si64, %row: si64):
    kj.yield %k, %row : si64, si64
  }
  kj.return
}

// -----
kj.func private @f(%n: si64, %x: f32) {
  // expected-error @below {{cannot cast 'f32' to 'complex<f32>'}}
  %r = kj.scan [%n] axis %n from %x : f32 to !kj.array<complex<f32>, 1, c, generic, owned> {
  ^body(%i: si64):
    kj.yield %x : f32
  } combine {
  ^combiner(%earlier: f32, %later: f32):
    kj.yield %later : f32
  }
  kj.return
}

// -----
kj.func private @f(%n: si64, %x: f32) {
  // expected-error @below {{needs an axis}}
  %r = kj.sort [] axis %n : !kj.array<f32, 0, c, generic, owned> {
    kj.yield %x : f32
  }
  kj.return
}

// -----
kj.func private @f(%n: si64, %x: f32) {
  // expected-error @below {{needs keys of si64 for times}}
  %r = kj.sort times [%n] axis %n : !kj.array<f32, 1, c, generic, owned> {
  ^body(%i: si64):
    kj.yield %x : f32
  }
  kj.return
}

// -----
kj.func private @f(%n: si64, %x: f32) {
  // expected-error @below {{must give '!kj.array<si64, 1, c, generic, owned>'}}
  %r = kj.argsort [%n] axis %n : !kj.array<f32, 1, c, generic, owned> {
  ^body(%i: si64):
    kj.yield %x : f32
  }
  kj.return
}

// -----
kj.func private @f(%n: si64, %x: f32) {
  // expected-error @below {{needs one real key at each index}}
  %r = kj.argsort [%n] axis %n : !kj.array<f32, 1, c, generic, owned> {
  ^body(%i: si64):
    kj.yield %x, %x : f32, f32
  }
  kj.return
}

// -----
kj.func private @f(%a: !kj.array<f32, 1, c, global>, %n: si64) {
  // expected-error @below {{needs an axis, and one extent for each}}
  kj.sort_in_place %a [%n, %n] axis %n : !kj.array<f32, 1, c, global>
  kj.return
}
