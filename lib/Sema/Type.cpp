#include "kjit/Sema/Type.h"

#include "CompoundTypes.h"
#include "Promotion.h"
#include "kjit/Sema/Limits.h"
#include "kjit/Sema/Resolver.h"
#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"

using namespace kjit;
using namespace kjit::sema;

Type Type::ofScalar(ScalarType element, bool weak) {
  return {.kind = Kind::Scalar, .element = element, .weak = weak};
}

Type Type::ofConstant(const Scalar &value, bool weak) {
  Type type = ofScalar(value.type(), weak);
  type.constant = value;
  return type;
}

Type Type::ofArray(ScalarType element, ArrayTraits traits) {
  return {.kind = Kind::Array, .element = element, .array = traits};
}

Type Type::ofDType(ScalarType element) {
  return {.kind = Kind::DType, .element = element};
}

Type Type::ofText(Kind kind, std::string text) {
  return {.kind = kind, .text = std::move(text)};
}

Type Type::ofItems(Kind kind, std::vector<Type> items) {
  return {.kind = kind, .items = std::move(items)};
}

Type Type::ofParameter(const ParameterType &parameter) {
  if (parameter.compound)
    return ofCompoundParameter(parameter);
  if (!parameter.rank)
    return ofScalar(parameter.element);
  return ofArray(parameter.element,
                 {*parameter.rank, parameter.layout, AddressSpace::Global});
}

size_t Type::countRegisters() const {
  size_t count = hasRegister();
  for (const Type &item : items)
    count += item.countRegisters();
  return count;
}

size_t Type::countParts() const {
  size_t count = 1;
  for (const Type &item : items)
    count += item.countParts();
  return count;
}

std::optional<int64_t> Type::constantInteger() const {
  if (!isInteger() || !constant || toWide(*constant) > INT64_MAX)
    return std::nullopt;
  return constant->asSigned();
}

std::optional<bool> Type::constantTruth() const {
  switch (kind) {
  case Kind::Scalar:
    return constant ? std::optional(constant->isTrue()) : std::nullopt;
  case Kind::Array:
  case Kind::Record:
  case Kind::RecordArray:
  case Kind::Pointer:
  case Kind::FixedString:
  case Kind::ConstantArray:
  case Kind::Range:
  case Kind::Optional:
  case Kind::Unrolled:
  case Kind::Text:
  case Kind::Library:
    return std::nullopt;
  case Kind::None:
    return false;
  case Kind::Tuple:
  case Kind::List:
    return !items.empty();
  case Kind::String:
  case Kind::Bytes:
    return !text.empty();
  default:
    return true;
  }
}

static void dropConstants(Type &type) {
  // Its items describe it, and are no part of a value.
  if (type.is(Type::Kind::Class))
    return;
  type.constant.reset();
  for (Type &item : type.items)
    dropConstants(item);
}

Type Type::withoutConstants() const {
  Type type = *this;
  dropConstants(type);
  return type;
}

Type Type::asNumbaSees() const {
  Type type = *this;
  type.weak = false;
  type.array = {array.rank, array.layout};
  for (Type &item : type.items)
    item = item.asNumbaSees();
  return type;
}

static unsigned depthOf(const Type &type) {
  unsigned depth = 0;
  for (const Type &item : type.items)
    depth = std::max(depth, depthOf(item) + 1);
  return depth;
}

Type sema::checkedItems(Type::Kind kind, std::vector<Type> items,
                        SourceRange where) {
  Type type = Type::ofItems(kind, std::move(items));
  if (type.countParts() - 1 > limits::tupleItems)
    throw Error("tuple-too-long"_diag, where,
                concat("a tuple may hold ", limits::tupleItems,
                       " items in all; pass larger data as an array"));
  if (depthOf(type) > limits::tupleDepth)
    throw Error("tuple-too-deep"_diag, where,
                concat("tuples may nest ", limits::tupleDepth,
                       " deep; keep a list or a tree in an array"));
  return type;
}

ValueType Type::toValueType() const {
  using Outer = ValueType::Kind;
  if (is(Kind::CompoundSpec))
    return {Outer::DType, ParameterType::of(compound)};
  if (compound && !is(Kind::Tuple))
    if (std::optional<ParameterType> data = toParameterType(*this))
      return {Outer::Data, std::move(*data)};
  switch (kind) {
  case Kind::None:
    return {};
  case Kind::Scalar:
  case Kind::DType:
    return {isScalar() ? Outer::Data : Outer::DType, {element}};
  case Kind::Array:
    return {Outer::Data, {element, array.rank, array.layout}};
  case Kind::String:
    return {.kind = Outer::String, .text = text};
  case Kind::Tuple: {
    ValueType tuple{Outer::Tuple, {.compound = compound}};
    for (const Type &item : items)
      tuple.items.push_back(item.toValueType());
    return tuple;
  }
  default:
    return {.kind = Outer::Other, .text = concat(*this)};
  }
}

std::string_view sema::displayName(std::string_view libraryPath) {
  if (libraryPath.starts_with("numba.cuda") ||
      libraryPath.starts_with("builtins."))
    libraryPath.remove_prefix(libraryPath.find('.') + 1);
  return libraryPath;
}

std::ostream &sema::operator<<(std::ostream &out, const Type &type) {
  using Kind = Type::Kind;
  if (type.compound)
    return out << describeCompound(type);
  ParameterType array{type.element, type.array.rank, type.array.layout};
  switch (type.kind) {
  case Kind::Record:
  case Kind::RecordArray:
  case Kind::Pointer:
  case Kind::FixedString:
  case Kind::Enum:
  case Kind::CompoundSpec:
  case Kind::Class:
    return out;
  case Kind::None:
    return out << "None";
  case Kind::Ellipsis:
    return out << "'...'";
  case Kind::Scalar:
    return out << type.element;
  case Kind::Array:
    return out << array;
  case Kind::Tuple:
    if (type.countParts() > 16)
      return out << "a tuple of " << counted(type.items.size(), "item");
    return out << "(" << join(type.items)
               << (type.items.size() == 1 ? ",)" : ")");
  case Kind::Range:
    return out << "a range";
  case Kind::Slice:
    return out << "a slice";
  case Kind::Zip:
  case Kind::Enumerate:
  case Kind::Reversed:
  case Kind::Flat:
  case Kind::Indices:
  case Kind::Iterator:
    return out << "an iterator";
  case Kind::Unrolled:
    return out << "literal_unroll() of " << type.items[0];
  case Kind::Optional:
    return out << type.items[1] << " or None";
  case Kind::Unbound:
    return out << "unbound";
  case Kind::Generator:
    return out << "a generator";
  case Kind::Text:
    return out << "an f-string";
  case Kind::Exception:
    return out << "an exception of the class '" << type.text << "'";
  case Kind::Method:
    return out << "the method '" << type.text << "'";
  case Kind::String:
    return out << "a string";
  case Kind::Bytes:
    return out << "bytes";
  case Kind::Library:
    return out << "'" << displayName(type.text) << "'";
  case Kind::ExceptionClass:
    return out << "the class '" << type.text << "'";
  case Kind::Function:
  case Kind::Closure:
    return out << "the function '" << type.function->name() << "'";
  case Kind::Overloads:
    return out << "the function '" << type.text << "'";
  case Kind::External:
    return out << (type.text.empty() ? "code to link"
                                     : "the function '" + type.text + "'");
  case Kind::Module:
    return out << "the module '" << type.text << "'";
  case Kind::DType:
    return out << "the type " << type.element;
  case Kind::List:
    return out << "a list";
  case Kind::ConstantArray:
    return out << "an array from outside the kernel";
  case Kind::WideInteger:
    return out << "an integer of more than 64 bits";
  case Kind::ArraySpec:
    return out << "the type " << array;
  case Kind::Signature:
    return out << "a signature";
  }
  return out;
}

static Join joinScalars(const Type &a, const Type &b, bool numpyPromotion) {
  for (std::optional<ScalarType> adopted :
       {adoptedType(a, b), adoptedType(b, a)})
    if (numpyPromotion && adopted)
      return {Type::ofScalar(*adopted)};
  auto isNaturalLiteral = [](const Type &type) {
    return type.weak && type.constantInteger().value_or(-1) >= 0;
  };
  bool weak = a.weak && b.weak;
  if ((a.element == dtype::uint64 && isNaturalLiteral(b)) ||
      (b.element == dtype::uint64 && isNaturalLiteral(a)))
    return {Type::ofScalar(dtype::uint64, weak)};
  ScalarType element = commonType(a.element, b.element);
  return {Type::ofScalar(element, weak),
          element.isFloat() && a.element.isInteger() && b.element.isInteger()};
}

static std::optional<Join> joinArrays(const Type &a, const Type &b) {
  if (a.element != b.element || a.array.rank != b.array.rank)
    return std::nullopt;
  ArrayTraits traits = a.array;
  if (traits.layout != b.array.layout)
    traits.layout = Layout::Strided;
  if (traits.space != b.array.space)
    traits.space = AddressSpace::Generic;
  traits.owned |= b.array.owned;
  traits.readOnly |= b.array.readOnly;
  traits.unaligned |= b.array.unaligned;
  traits.wasSwapped |= b.array.wasSwapped;
  return Join{Type::ofArray(a.element, traits)};
}

static bool mayBeNone(const Type &type) {
  return type.is(Type::Kind::None) || type.is(Type::Kind::Optional);
}

static std::optional<Join> joinWithNone(const Type &a, const Type &b,
                                        bool numpyPromotion) {
  auto present = [](const Type &type, const Type &other) -> const Type & {
    const Type &either = type.is(Type::Kind::None) ? other : type;
    return either.is(Type::Kind::Optional) ? either.items[1] : either;
  };
  std::optional<Join> join =
      joinTypes(present(a, b), present(b, a), numpyPromotion);
  if (join)
    join->type = Type::ofItems(Type::Kind::Optional,
                               {Type::ofScalar(dtype::boolean), join->type});
  return join;
}

std::optional<Join> sema::joinTypes(const Type &a, const Type &b,
                                    bool numpyPromotion) {
  if (a == b)
    return Join{a};
  if (mayBeNone(a) || mayBeNone(b))
    return joinWithNone(a, b, numpyPromotion);
  if (a.kind != b.kind || a.function != b.function ||
      a.overloads != b.overloads)
    return std::nullopt;
  if (a.isScalar() && !canShareType(a.element, b.element))
    return std::nullopt;
  if (a.isScalar()) {
    Join number = joinScalars(a, b, numpyPromotion);
    if (a.compound == b.compound)
      number.type.compound = a.compound;
    return number;
  }
  if (a.isArray())
    return joinArrays(a, b);
  if (a.items.empty() || a.items.size() != b.items.size() || a.text != b.text ||
      a.compound != b.compound || a.is(Type::Kind::Class))
    return std::nullopt;

  Join whole{a};
  for (size_t index = 0; index < a.items.size(); ++index) {
    std::optional<Join> item =
        joinTypes(a.items[index], b.items[index], numpyPromotion);
    // A range of floats would mean nothing.
    if (!item || (item->losesPrecision && a.is(Type::Kind::Range)))
      return std::nullopt;
    whole.type.items[index] = std::move(item->type);
    whole.losesPrecision |= item->losesPrecision;
  }
  return whole;
}
