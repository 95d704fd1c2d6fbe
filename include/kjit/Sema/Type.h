#ifndef KJIT_SEMA_TYPE_H
#define KJIT_SEMA_TYPE_H

#include "kjit/Support/Source.h"
#include "kjit/Types/Arithmetic.h"
#include "kjit/Types/ArrayLayout.h"
#include "kjit/Types/ConstantArray.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace kjit::sema {

struct External;
struct Function;
class Overloads;
class Resolver;

struct ArrayTraits {
  unsigned rank = 0;
  Layout layout = Layout::C;
  AddressSpace space = AddressSpace::Generic;
  /// Whether it may have an owner whose references are counted.
  bool owned = false;
  bool readOnly = false;
  /// It may view a packed record's field, whose address is any.
  bool unaligned = false;
  /// It may view a captured array whose values were kept, but not its bytes.
  bool wasSwapped = false;

  bool operator==(const ArrayTraits &) const = default;
};

/// All that is known of a value at compile time. Only arrays, and scalars that
/// are not constant, leave anything to run time; so a type without those is a
/// whole value, and that is what a module's names resolve to.
struct Type {
  enum class Kind : uint8_t {
    None,
    Ellipsis,
    Scalar,
    Array,
    /// These hold `items`.
    Tuple,
    Range,
    Slice,
    Zip,
    Enumerate,
    Reversed,
    /// `array.flat`, and `np.ndindex` of its items.
    Flat,
    Indices,
    /// An iterable, and an array of rank 0 that counts the items taken.
    Iterator,
    /// What `literal_unroll` has marked.
    Unrolled,
    /// A bool that is false for `None`, and the value otherwise.
    Optional,
    /// The inner `function`: a tuple of its defaults and, once it has left the
    /// function that defines it, one of its captures.
    Closure,
    /// A captured variable that has no value.
    Unbound,
    /// The closure that runs its loops, and the first iterable.
    Generator,
    /// The pieces of an f-string.
    Text,
    /// The arguments of an exception of the class `text`.
    Exception,
    /// The builtin `text`, or else `overloads`, bound to its one item.
    Method,
    /// One record or fixed-size string in memory, and an array of them. The one
    /// item is an array of uint8 that views the first byte of each.
    Record,
    RecordArray,
    /// Its one item is an array of rank 0 at its address.
    Pointer,
    /// Its one item is the member's value. An `IntEnum`'s is a `Scalar`.
    Enum,
    /// A copy of a fixed-size string, with an item for each code unit.
    FixedString,
    String,
    Bytes,
    /// A member of a library, by its canonical path in `text`: "numpy.empty".
    Library,
    ExceptionClass,
    Function,
    Overloads,
    External,
    Module,
    /// `float32`, as an object.
    DType,
    /// Any other type but an array's, as an object: `CPointer(int32)`.
    CompoundSpec,
    /// A named tuple's class, with its defaults as items, or an enum's, with a
    /// pair of name and member for each item.
    Class,
    /// The rest exist only at module level.
    List,
    /// In a kernel it becomes a read-only `Array`.
    ConstantArray,
    WideInteger,
    /// `float32[:, ::1]`.
    ArraySpec,
    /// `void(float32)`: the result, then the parameters.
    Signature,
  };

  Kind kind = Kind::None;
  /// Of a scalar, an array, a dtype or an array spec.
  ScalarType element;
  /// Python would hold the scalar as `int`, `float` or `complex`, so in an
  /// array expression it takes the array's type.
  bool weak = false;
  std::optional<Scalar> constant;
  ArrayTraits array;
  WideInt wideInteger = 0;
  std::string text;
  const Function *function = nullptr;
  Overloads *overloads = nullptr;
  std::shared_ptr<const External> external;
  Resolver *module = nullptr;
  std::shared_ptr<const ConstantArray> table;
  std::vector<Type> items;
  /// The type of a record, a pointer or a spec; the class of a named tuple, a
  /// vector or an enum's member.
  CompoundRef compound;

  static Type ofScalar(ScalarType element, bool weak = false);
  static Type ofConstant(const Scalar &value, bool weak);
  static Type ofArray(ScalarType element, ArrayTraits traits);
  static Type ofDType(ScalarType element);
  static Type ofText(Kind kind, std::string text);
  static Type ofItems(Kind kind, std::vector<Type> items);
  /// As a kernel sees one of its parameters.
  static Type ofParameter(const ParameterType &parameter);

  bool is(Kind other) const { return kind == other; }
  bool isScalar() const { return is(Kind::Scalar); }
  bool isArray() const { return is(Kind::Array); }
  bool isInteger() const { return isScalar() && element.isInteger(); }
  bool isLibrary(std::string_view path) const {
    return is(Kind::Library) && text == path;
  }
  /// Whether this very type, rather than its items, takes a register.
  bool hasRegister() const { return isArray() || (isScalar() && !constant); }

  size_t countRegisters() const;
  /// This type and those within it.
  size_t countParts() const;
  /// The value of a constant integer that fits int64.
  std::optional<int64_t> constantInteger() const;
  /// The truth of a value that is known at compile time.
  std::optional<bool> constantTruth() const;

  /// With every scalar left to run time.
  Type withoutConstants() const;
  /// With only what Numba's types tell apart.
  Type asNumbaSees() const;
  ValueType toValueType() const;

  bool operator==(const Type &) const = default;
};

/// `Type::ofItems`, within the limit on a tuple's length.
Type checkedItems(Type::Kind kind, std::vector<Type> items, SourceRange where);

/// In words for a message: "float32", "int32[:, ::1]", "the module 'numpy'".
std::ostream &operator<<(std::ostream &out, const Type &type);

/// A library's path as users write it: "cuda.grid", "len".
std::string_view displayName(std::string_view libraryPath);

/// The type of a variable where paths join, if there is one.
struct Join {
  Type type;
  /// int64 met uint64, and became float64.
  bool losesPrecision = false;
};
std::optional<Join> joinTypes(const Type &a, const Type &b,
                              bool numpyPromotion);

} // namespace kjit::sema

#endif // KJIT_SEMA_TYPE_H
