// RUN: kjit-opt %s --kj-verify-counts --verify-diagnostics --split-input-file

!heap = !kj.array<f32, 1, c, generic, owned>
kj.func @leak(%n: si64) {
  %a = kj.alloc unchecked [%n] : !heap
  // expected-error @below {{leaks a reference}}
  kj.return
}

// -----
!heap = !kj.array<f32, 1, c, generic, owned>
kj.func @late_use(%n: si64) {
  %a = kj.alloc unchecked [%n] : !heap
  %view = kj.slice %a axis 0 from %n count %n : !heap to !heap
  kj.release %a : !heap
  // expected-error @below {{uses an array after its release}}
  %x = kj.load %view[%n] : !heap
  kj.return
}

// -----
!heap = !kj.array<f32, 1, c, generic, owned>
kj.func private @borrowed(%a: !heap) -> !heap {
  // expected-error @below {{gives up a reference that is not held}}
  kj.return %a : !heap
}

// -----
!heap = !kj.array<f32, 1, c, generic, owned>
kj.func @paths_differ(%n: si64, %c: i1) {
  %a = kj.alloc unchecked [%n] : !heap
  kj.cond_br %c, ^free, ^exit
^free:
  kj.release %a : !heap
  // expected-error @below {{brings other references to a block than another path does}}
  kj.br ^exit
^exit:
  kj.return
}

// -----
kj.func @hidden_exit(%c: i1) {
  // expected-error @below {{hides control flow or storage from the counts}}
  kj.check %c, "ValueError" [""]
  kj.return
}
