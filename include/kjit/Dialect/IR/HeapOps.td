// What placement makes of allocations, and arrays that outlive their kernel.

include "kjit/Dialect/IR/Base.td"

def KJ_StackOp : KJ_Op<"stack", [AttrSizedOperandSegments]> {
  let summary = "An uninitialised array in the frame, with a run-time shape";
  let description = [{
    It takes at most `capacity` bytes. The operation has one buffer of that size
    more than it has `live` arrays, and gives one that none of those lies in.

    ```mlir
    %a = kj.stack [%n] within 256 : !kj.array<f32, 1, c, local>
    %b = kj.stack [%n] within 256 : !kj.array<f32, 1, c, local>
        beside %previous : !kj.array<f32, 1, c, local>
    ```
  }];
  let arguments = (ins Variadic<SI64>:$shape, I64Attr:$capacity,
                       Variadic<KJ_Array>:$live);
  let results = (outs Res<KJ_Array, "", [MemAlloc]>:$result);
  let assemblyFormat = [{
    ` ` `[` $shape `]` `within` $capacity attr-dict `:` qualified(type($result))
    (`beside` $live^ `:` qualified(type($live)))?
  }];
  let hasVerifier = 1;
}

def KJ_ClobbersOp : KJ_Op<"clobbers", [Pure]> {
  let summary = "Whether filling one array may change what is read of another";
  let description = [{
    It may be true in vain. With `in_step` the two have one shape, and each
    element is read just before the one at its index is written, in C order.

    ```mlir
    %unsafe = kj.clobbers in_step %to, %from
        : !kj.array<f32, 1, c, global>, !kj.array<f32, 1, strided, global>
    ```
  }];
  let arguments = (ins KJ_Array:$written, KJ_Array:$read, UnitAttr:$in_step);
  let results = (outs I1:$result);
  let assemblyFormat = [{
    (`in_step` $in_step^)? $written `,` $read attr-dict
    `:` qualified(type($written)) `,` qualified(type($read))
  }];
}

def KJ_KeepOp : KJ_Op<"keep"> {
  let summary = "A handle that holds a reference to an array, past the kernel";
  let description = [{
    The handle is positive, or else a `runtime::KeptStatus`. `dtype` is NumPy's
    type string for the elements.

    ```mlir
    %handle = kj.keep %a as "<f4" : !kj.array<f32, 1, c, generic, owned>
    ```
  }];
  let arguments = (ins KJ_Array:$array, StrAttr:$dtype);
  let results = (outs SI64:$result);
  let assemblyFormat = "$array `as` $dtype attr-dict `:` qualified(type($array))";
  let hasVerifier = 1;
}

def KJ_KeptOp : KJ_Op<"kept"> {
  let summary = "The array that a handle holds, with a new reference";
  let description = [{
    Unless the `runtime::KeptStatus` is 0, the array is empty and has no owner.

    ```mlir
    %a, %status = kj.kept %handle as "<f4" : !kj.array<f32, 1, c, generic, owned>
    ```
  }];
  let arguments = (ins SI64:$handle, StrAttr:$dtype);
  let results = (outs KJ_Array:$array, SI64:$status);
  let assemblyFormat = "$handle `as` $dtype attr-dict `:` qualified(type($array))";
  let hasVerifier = 1;
}

def KJ_HandleAction : KJ_Enum<"HandleAction", ["release", "pin", "unpin"]>;

def KJ_HandleOp : KJ_Op<"handle"> {
  let summary = "Gives up a handle, or counts a reference for the host";
  let description = [{
    `release` gives a `runtime::KeptStatus`. `pin` adds a reference to the
    handle's array, and gives what `unpin` takes to drop it, or a status.

    ```mlir
    %status = kj.handle release %handle
    ```
  }];
  let arguments = (ins KJ_HandleAction:$action, SI64:$handle);
  let results = (outs SI64:$result);
  let assemblyFormat = "$action $handle attr-dict";
}
