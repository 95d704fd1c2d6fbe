// Calls of other compilers' code.

// Ops.td includes ControlOps.td, which defines the ABIs, before this.

include "kjit/Dialect/IR/Base.td"

def KJ_ExternalCallOp : KJ_Op<"external_call"> {
  let summary = "Calls a function that is linked in later";
  let description = [{
    Like a barrier, it counts as reading and writing all memory, and is never
    duplicated or merged. It may write any array that it is given, and borrows
    each for the call alone. The CPU device refuses it.

    `groups` has the number of inputs in each parameter, several of which make a
    struct under the C ABI. The inputs that `addresses` lists are arrays that
    pass as the address of their first element. Under Numba's ABI the first
    result is the function's status, and the rest mean nothing after a failure.

    ```mlir
    %status, %y = kj.external_call numba "scale"(%x) groups [1] addresses []
        : (f32) -> (si32, f32)
    ```
  }];
  let arguments = (ins KJ_Abi:$abi, StrAttr:$callee,
                       Variadic<KJ_Value>:$inputs, DenseI32ArrayAttr:$groups,
                       DenseI32ArrayAttr:$addresses);
  let results = (outs Variadic<KJ_Scalar>:$values);
  let assemblyFormat = [{
    $abi $callee `(` $inputs `)` `groups` $groups `addresses` $addresses
    attr-dict `:` functional-type($inputs, $values)
  }];
  let hasVerifier = 1;
}
