// The dialect, its types and its enumerations.

#ifndef KJIT_DIALECT_IR_BASE_TD
#define KJIT_DIALECT_IR_BASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def KJ_Dialect : Dialect {
  let name = "kj";
  let cppNamespace = "::kjit::kj";
  let summary = "GPU kernels with NumPy's arrays";
  let description = [{
    A kernel and the functions that it calls, each at one set of argument
    types. Function bodies are control-flow graphs; only array expressions and
    counted loops are regions.

    Integers carry their sign (`si32`, `ui8`), `i1` is bool, and no scalar
    operation is undefined. Indices and extents are `si64`.

    The unit attributes `kj.small_arrays`, `kj.small_grid` and
    `kj.disjoint_arrays` on the module, and the integer `kj.max_block_threads`,
    state the facts of a launch. `kj.thread_mapping` says which of the launch's
    threads each real thread stands for; once it is there, `kj.position` gives
    the real thread's place.
  }];
  let hasConstantMaterializer = 1;
  let useDefaultTypePrinterParser = 1;
  let extraClassDeclaration = "void registerTypes();";
}

class KJ_Op<string mnemonic, list<Trait> traits = []>
    : Op<KJ_Dialect, mnemonic, traits>;

class KJ_Enum<string name, list<string> cases>
    : I32EnumAttr<name, name, !foreach(i, !range(cases),
                                       I32EnumAttrCase<cases[i], i>)> {
  let cppNamespace = "::kjit::kj";
}

def KJ_Array : TypeDef<KJ_Dialect, "Array"> {
  let mnemonic = "array";
  let summary = "array";
  let description = [{
    A view of memory: a data pointer, a shape, signed byte strides and, if the
    type is `owned`, an owner that may be null. The layout is `c`, `fortran` or
    `strided`; the address space is `generic`, `global`, `shared` or `local`.

    ```mlir
    !kj.array<f32, 2, c, global>
    !kj.array<si32, 1, strided, generic, owned>
    ```
  }];
  let parameters = (ins "::mlir::Type":$elementType, "unsigned":$rank,
                        "::kjit::Layout":$layout, "::kjit::AddressSpace":$space,
                        "bool":$owned);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    /// The type of a view of the same memory.
    ArrayType view(unsigned rank, Layout layout) const;
  }];
}

def KJ_Expr : TypeDef<KJ_Dialect, "Expr"> {
  let mnemonic = "expr";
  let summary = "array expression";
  let description = [{
    The elements of an array, without storage: `!kj.expr<f32, 2>`.
  }];
  let parameters = (ins "::mlir::Type":$elementType, "unsigned":$rank);
  let assemblyFormat = "`<` $elementType `,` $rank `>`";
}

class KJ_ScalarOf<string test, string summary>
    : Type<And<[CPred<"::kjit::kj::isScalar($_self)">,
                CPred<"::kjit::kj::scalarTypeOf($_self)." # test>]>, summary>;

def KJ_Scalar : Type<CPred<"::kjit::kj::isScalar($_self)">, "scalar">;
def KJ_Integer : KJ_ScalarOf<"isInteger()", "integer">;
def KJ_Bits : KJ_ScalarOf<"isIntegerOrBool()", "integer or bool">;
def KJ_Float : KJ_ScalarOf<"isFloat()", "float">;
def KJ_Complex : KJ_ScalarOf<"isComplex()", "complex number">;
def KJ_Number : AnyTypeOf<[KJ_Integer, KJ_Float]>;
def KJ_Real : AnyTypeOf<[KJ_Bits, KJ_Float]>;
def KJ_Value : AnyTypeOf<[KJ_Scalar, KJ_Array]>;

class KJ_ElementOf<string array, string element>
    : TypesMatchWith<element # " has the element type", array, element,
        "::llvm::cast<::kjit::kj::ArrayType>($_self).getElementType()">;

def KJ_BinaryOpInterface : OpInterface<"BinaryOp"> {
  let cppNamespace = "::kjit::kj";
  let description = "Arithmetic on two scalars of one type.";
  let methods = [
    InterfaceMethod<"Which operation.", "::kjit::BinaryKind", "getKind">,
    InterfaceMethod<"The left operand.", "::mlir::Value", "getLhs">,
    InterfaceMethod<"The right operand.", "::mlir::Value", "getRhs">,
  ];
}

def KJ_ViewOpInterface : OpInterface<"ViewOp"> {
  let cppNamespace = "::kjit::kj";
  let description = "Its result borrows the memory and the owner of an array.";
  let methods = [
    InterfaceMethod<"The array that is viewed.",
                    "::mlir::TypedValue<::kjit::kj::ArrayType>", "getSource">,
  ];
}

def KJ_IndexedOpInterface : OpInterface<"IndexedOp"> {
  let cppNamespace = "::kjit::kj";
  let description = [{
    It has a body whose first arguments are an index of a shape. A result that
    is an array is a new one of that shape.
  }];
  let methods = [
    InterfaceMethod<"The extents.", "::mlir::OperandRange", "getShape">,
    InterfaceMethod<"The function of the index.", "::mlir::Region &", "getBody">,
  ];
}

#endif // KJIT_DIALECT_IR_BASE_TD
