// The counted loop.

include "kjit/Dialect/IR/Base.td"

def KJ_Direction : KJ_Enum<"Direction", ["up", "down", "by_sign"]>;
def KJ_Overflow : KJ_Enum<"Overflow", ["never", "saturates", "wraps"]>;
def KJ_Unrolling : KJ_Enum<"Unrolling", ["fully", "never"]>;

def KJ_ForOp : KJ_Op<"for", [Terminator, RecursiveMemoryEffects,
                             AllTypesMatch<["start", "stop", "step"]>]> {
  let summary = "A loop over Python's `range(start, stop, step)`";
  let description = [{
    The body takes the counter and the carried values. It runs while the counter
    is below `stop` if the loop goes `up`, above it if `down`, and as the step's
    sign says otherwise. When it does not, the carried values go to the first
    exit. A `kj.break` takes one of the others.

    Each round moves the counter towards `stop`. Past the end of its type it
    `saturates`, unless that is known `never` to happen. A loop that `wraps` was
    a `while`: its counter moves by a plain sum, and only the test is known of it.

    `unroll` is what the code generator is to do with it. Only the threads near
    an array's edges run a loop that is an `edge`.

    ```mlir
    kj.for up %first to %n by %step overflow(never) : si64 carrying(%zero : f32) {
    ^body(%i: si64, %sum: f32):
      %x = kj.load %a[%i] : !kj.array<f32, 1, c, global>
      %next = kj.add %sum, %x : f32
      kj.continue %next : f32
    } then ^done
    ^done(%total: f32):
    ```
  }];
  let arguments = (ins KJ_Direction:$direction, KJ_Integer:$start,
                       KJ_Integer:$stop, KJ_Integer:$step, KJ_Overflow:$overflow,
                       Variadic<KJ_Value>:$initial,
                       OptionalAttr<KJ_Unrolling>:$unroll, UnitAttr:$edge);
  let regions = (region MinSizedRegion<1>:$body);
  let successors = (successor VariadicSuccessor<AnySuccessor>:$exits);
  let assemblyFormat = [{
    $direction $start `to` $stop `by` $step `overflow` `(` $overflow `)`
    `:` type($start) (`carrying` `(` $initial^ `:` type($initial) `)`)?
    (`unroll` `(` $unroll^ `)`)? (`edge` $edge^)? attr-dict-with-keyword
    $body `then` $exits
  }];
  let extraClassDeclaration = [{
    /// On the branch that closes a flattened loop, which has no `unroll`.
    static constexpr ::llvm::StringLiteral unrollAttribute = "kj.unroll";
    ::mlir::BlockArgument getCounter() { return getBody().getArgument(0); }
    ::mlir::Block::BlockArgListType getCarried() {
      return getBody().getArguments().drop_front();
    }
    ::mlir::Block *getDone() { return getExits()[0]; }
    bool hasBreaks() { return getExits().size() > 1; }
    ContinueOp getContinue();
  }];
  let hasRegionVerifier = 1;
}

def KJ_ContinueOp : KJ_Op<"continue", [Pure, Terminator, HasParent<"ForOp">]> {
  let summary = "Ends a round of a loop, with the values to carry on";
  let description = [{
    A loop has exactly one.

    ```mlir
    kj.continue %next : f32
    ```
  }];
  let arguments = (ins Variadic<KJ_Value>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def KJ_BreakOp : KJ_Op<"break", [Pure, Terminator, HasParent<"ForOp">]> {
  let summary = "Leaves a loop early, and passes values to one of its exits";
  let description = [{
    Exits are counted from 0, so the first that it may take is 1.

    ```mlir
    kj.break 1 (%i : si64)
    ```
  }];
  let arguments = (ins I32Attr:$exit, Variadic<KJ_Value>:$values);
  let assemblyFormat = "$exit (`(` $values^ `:` type($values) `)`)? attr-dict";
  let extraClassDeclaration = "::mlir::Block *getDest();";
}
