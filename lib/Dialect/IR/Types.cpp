#include "kjit/Dialect/IR/Ops.h"

#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

#define GET_TYPEDEF_CLASSES
#include "kjit/Dialect/IR/Types.cpp.inc"

void KJDialect::registerTypes() { addTypes<ArrayType, ExprType>(); }

bool kj::isScalar(Type type) {
  if (auto integer = dyn_cast<IntegerType>(type))
    return integer.isSignless()
               ? integer.getWidth() == 1
               : llvm::is_contained({8U, 16U, 32U, 64U}, integer.getWidth());
  if (auto complex = dyn_cast<ComplexType>(type))
    type = complex.getElementType();
  else if (type.isF16() || type.isBF16())
    return true;
  return type.isF32() || type.isF64();
}

ScalarType kj::scalarTypeOf(Type type) {
  assert(isScalar(type));
  if (auto complex = dyn_cast<ComplexType>(type))
    return complex.getElementType().isF32() ? dtype::complex64
                                            : dtype::complex128;
  if (type.isInteger(1))
    return dtype::boolean;
  using enum ScalarType::Kind;
  return {type.isSignedInteger()     ? Signed
          : type.isUnsignedInteger() ? Unsigned
                                     : Float,
          uint8_t(type.getIntOrFloatBitWidth() / 8), type.isBF16()};
}

Type kj::toMLIRType(MLIRContext *context, ScalarType type) {
  if (type.isBool())
    return IntegerType::get(context, 1);
  if (type.isTime())
    return toMLIRType(context, dtype::int64);
  if (type.isInteger())
    return IntegerType::get(context, type.bits(),
                            type.isSigned() ? IntegerType::Signed
                                            : IntegerType::Unsigned);
  if (type.isComplex())
    return ComplexType::get(toMLIRType(context, type.part()));
  if (type == dtype::float16)
    return Float16Type::get(context);
  if (type == dtype::bfloat16)
    return BFloat16Type::get(context);
  if (type == dtype::float32)
    return Float32Type::get(context);
  return Float64Type::get(context);
}

uint64_t kj::bytesOf(ArrayType type, ArrayRef<int64_t> shape) {
  uint64_t bytes = scalarTypeOf(type.getElementType()).bytes;
  for (int64_t extent : shape)
    bytes *= extent;
  return bytes;
}

TypedAttr kj::toAttribute(MLIRContext *context, const Scalar &value) {
  Type type = toMLIRType(context, value.type());
  if (value.type().isFloat())
    return FloatAttr::get(type, value.real());
  return IntegerAttr::get(type,
                          APInt(type.getIntOrFloatBitWidth(),
                                value.asUnsigned(), type.isSignedInteger()));
}

std::optional<Scalar> kj::constantOf(Attribute attribute) {
  if (auto integer = dyn_cast_if_present<IntegerAttr>(attribute))
    return Scalar::ofInteger(scalarTypeOf(integer.getType()),
                             integer.getValue().getSExtValue());
  if (auto real = dyn_cast_if_present<FloatAttr>(attribute))
    return Scalar::ofFloat(scalarTypeOf(real.getType()),
                           real.getValueAsDouble());
  return std::nullopt;
}

std::optional<Scalar> kj::constantOf(Value value) {
  auto constant = value.getDefiningOp<ConstantOp>();
  return constant ? constantOf(constant.getValue()) : std::nullopt;
}

// In the order of the enumerations.
static constexpr std::array<StringLiteral, 3> layoutNames{"c", "fortran",
                                                          "strided"};
static constexpr std::array<StringLiteral, 4> spaceNames{"generic", "global",
                                                         "shared", "local"};

template <typename Enum>
static ParseResult parseName(AsmParser &parser, ArrayRef<StringLiteral> names,
                             Enum &result) {
  for (auto [index, name] : llvm::enumerate(names)) {
    if (succeeded(parser.parseOptionalKeyword(name))) {
      result = Enum(index);
      return success();
    }
  }
  return parser.emitError(parser.getCurrentLocation(), "expected one of: ")
         << llvm::join(names, ", ");
}

Type ArrayType::parse(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  Type element;
  unsigned rank = 0;
  Layout layout{};
  AddressSpace space{};
  if (parser.parseLess() || parser.parseType(element) || parser.parseComma() ||
      parser.parseInteger(rank) || parser.parseComma() ||
      parseName(parser, layoutNames, layout) || parser.parseComma() ||
      parseName(parser, spaceNames, space))
    return {};
  bool owned = succeeded(parser.parseOptionalComma());
  if ((owned && parser.parseKeyword("owned")) || parser.parseGreater())
    return {};
  return parser.getChecked<ArrayType>(loc, parser.getContext(), element, rank,
                                      layout, space, owned);
}

void ArrayType::print(AsmPrinter &printer) const {
  printer << "<" << getElementType() << ", " << getRank() << ", "
          << layoutNames[size_t(getLayout())] << ", "
          << spaceNames[size_t(getSpace())] << (getOwned() ? ", owned>" : ">");
}

LogicalResult ArrayType::verify(function_ref<InFlightDiagnostic()> emitError,
                                Type elementType, unsigned rank, Layout layout,
                                AddressSpace space, bool owned) {
  if (!isScalar(elementType))
    return emitError() << "elements must be scalars, not " << elementType;
  if (rank < 2 && layout == Layout::Fortran)
    return emitError() << "a contiguous array of rank 0 or 1 has layout c";
  if (owned && space != AddressSpace::Generic)
    return emitError() << "only a generic array can have an owner";
  return success();
}

ArrayType ArrayType::view(unsigned rank, Layout layout) const {
  return get(getContext(), getElementType(), rank, layout, getSpace(),
             getOwned());
}
