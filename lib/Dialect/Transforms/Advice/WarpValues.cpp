#include "WarpValues.h"

#include "../Threads/SharedRoom.h"

#include "llvm/ADT/StableHashing.h"
#include "llvm/ADT/TypeSwitch.h"

#include <bit>

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

/// A made-up element is below this, so that few are clamped as indices.
static constexpr uint64_t madeUpValues = 1 << 14;

static Lanes eachLane(function_ref<int64_t(unsigned)> compute) {
  Lanes lanes;
  for (unsigned lane = 0; lane < warpLanes; ++lane)
    lanes[lane] = compute(lane);
  return lanes;
}

/// Idle lanes hold any numbers, so this wraps.
static Lanes multiplyAdd(const Lanes &left, const Lanes &right,
                         const Lanes &rest = {}) {
  return eachLane([&](unsigned lane) {
    return uint64_t(left[lane]) * uint64_t(right[lane]) + uint64_t(rest[lane]);
  });
}

static Scalar unpack(ScalarType type, int64_t number) {
  return type.isInexact() ? Scalar::ofFloat(type, std::bit_cast<double>(number))
                          : Scalar::ofInteger(type, number);
}

static int64_t pack(const Scalar &value) {
  return value.type().isInexact() ? std::bit_cast<int64_t>(value.real())
                                  : value.asSigned();
}

static int64_t makeUp(ScalarType type, uint64_t seed) {
  auto number = int64_t(llvm::stable_hash_combine(seed, 0) % madeUpValues);
  return type.isInexact() ? std::bit_cast<int64_t>(double(number))
                          : Scalar::ofInteger(type, number).asSigned();
}

WarpValue WarpValue::ofAll(int64_t number) {
  WarpValue value{Certainty::Exact};
  value.numbers.fill(number);
  return value;
}

void WarpValue::take(const WarpValue &other, LaneMask lanes) {
  doubt(memory == other.memory ? other.certainty : Certainty::Unknown);
  auto copy = [&](Lanes &to, const Lanes &from) {
    for (unsigned lane = 0; lane < warpLanes; ++lane)
      if (hasLane(lanes, lane))
        to[lane] = from[lane];
  };
  copy(numbers, other.numbers);
  for (auto [to, from] : llvm::zip(axes, other.axes)) {
    copy(to.extent, from.extent);
    copy(to.stride, from.stride);
  }
}

LaneMask WarpValue::trueLanes() const {
  LaneMask mask = 0;
  for (unsigned lane = 0; lane < warpLanes; ++lane)
    mask |= LaneMask(numbers[lane] != 0) << lane;
  return mask;
}

static void packStrides(WarpValue &array, ArrayType type) {
  Lanes stride;
  stride.fill(scalarTypeOf(type.getElementType()).bytes);
  for (unsigned step = 0, rank = type.getRank(); step < rank; ++step) {
    WarpValue::Axis &axis =
        array
            .axes[type.getLayout() == Layout::Fortran ? step : rank - 1 - step];
    axis.stride = stride;
    stride = multiplyAdd(stride, axis.extent);
  }
}

static WarpValue arrayOf(int64_t memory, int64_t address,
                         ArrayRef<int64_t> shape, ArrayType type) {
  WarpValue array = WarpValue::ofAll(address);
  array.memory = memory;
  array.axes.resize(type.getRank());
  for (auto [axis, extent] : llvm::zip(array.axes, shape))
    axis.extent.fill(extent);
  packStrides(array, type);
  return array;
}

WarpValues::WarpValues(FuncOp kernel, const LaunchSketch &sketch,
                       const WarpPlace &place)
    : place(place) {
  for (auto [parameter, given] :
       llvm::zip(kernel.getArguments(), sketch.arguments)) {
    if (auto type = dyn_cast<ArrayType>(parameter.getType())) {
      WarpValue array =
          arrayOf(parameter.getArgNumber(), given.value, given.shape, type);
      for (auto [axis, stride] : llvm::zip(array.axes, given.strides))
        axis.stride.fill(stride);
      set(parameter, std::move(array));
    } else if (parameter.getType().isIntOrFloat()) {
      set(parameter, WarpValue::ofAll(pack(Scalar::ofBits(
                         scalarTypeOf(parameter.getType()), given.value))));
    }
  }
  for (auto [parameter, number] :
       llvm::zip(llvm::drop_begin(kernel.getArguments(),
                                  std::min<size_t>(sketch.arguments.size(),
                                                   kernel.getNumArguments())),
                 place.launch.parameters))
    set(parameter, WarpValue::ofAll(number));
}

const WarpValue &WarpValues::operator[](Value value) const {
  auto found = known.find(value);
  return found == known.end() ? unknown : found->second;
}

WarpValue WarpValues::elementOf(Value array, ValueRange indices) const {
  const WarpValue &whole = (*this)[array];
  WarpValue element{whole.certainty, whole.numbers, whole.memory};
  for (auto [axis, index] : llvm::zip(whole.axes, indices)) {
    const WarpValue &along = (*this)[index];
    element.doubt(along.certainty);
    element.numbers = multiplyAdd(along.numbers, axis.stride, element.numbers);
  }
  return element;
}

WarpValue WarpValues::contentsOf(const WarpValue &element, Type type) {
  // The kernel has filled the others itself, with values that may be regular.
  if (element.memory < memory::captured)
    return {};
  ScalarType scalar = scalarTypeOf(type);
  return {std::max(element.certainty, Certainty::MadeUp),
          eachLane([&](unsigned lane) {
            return makeUp(scalar, element.numbers[lane]);
          })};
}

WarpValue WarpValues::evaluatePosition(PositionOp op) const {
  unsigned axis = op.getAxis();
  switch (op.getCoordinate()) {
  case Coordinate::thread_idx:
    return {Certainty::Exact, place.thread[axis]};
  case Coordinate::block_idx:
    return {Certainty::Exact, place.block[axis]};
  case Coordinate::block_dim:
    return WarpValue::ofAll(place.launch.block[axis]);
  case Coordinate::grid_dim:
    return WarpValue::ofAll(place.launch.grid[axis]);
  }
  llvm_unreachable("unknown coordinate");
}

WarpValue WarpValues::evaluateView(ViewOp op) const {
  WarpValue view = (*this)[op.getSource()];
  if (view.certainty == Certainty::Unknown)
    return view;
  auto read = [&](Value number) -> const Lanes & {
    view.doubt((*this)[number].certainty);
    return (*this)[number].numbers;
  };
  auto skip = [&](unsigned axis, Value count) {
    view.numbers =
        multiplyAdd(read(count), view.axes[axis].stride, view.numbers);
  };
  TypeSwitch<Operation *>(op)
      .Case([&](SliceOp slice) {
        skip(slice.getAxis(), slice.getFirst());
        WarpValue::Axis &axis = view.axes[slice.getAxis()];
        axis.extent = read(slice.getCount());
        if (slice.getStep())
          axis.stride = multiplyAdd(axis.stride, read(slice.getStep()));
      })
      .Case([&](PickOp pick) {
        skip(pick.getAxis(), pick.getIndex());
        view.axes.erase(view.axes.begin() + pick.getAxis());
      })
      .Case([&](NewAxisOp added) {
        view.axes.insert(view.axes.begin() + added.getAxis(),
                         WarpValue::Axis{WarpValue::ofAll(1).numbers, {}});
      })
      .Case([&](TransposeOp) { std::ranges::reverse(view.axes); })
      .Case([&](ReinterpretOp anew) {
        view.numbers = multiplyAdd(read(anew.getOffset()),
                                   WarpValue::ofAll(1).numbers, view.numbers);
        view.axes.resize(anew.getType().getRank());
        for (auto [axis, extent] : llvm::zip(view.axes, anew.getShape()))
          axis.extent = read(extent);
        packStrides(view, anew.getType());
        for (auto [axis, stride] : llvm::zip(view.axes, anew.getStrides()))
          axis.stride = read(stride);
      });
  return view;
}

WarpValue WarpValues::evaluateArray(Operation *op) const {
  auto type = cast<ArrayType>(op->getResult(0).getType());
  return TypeSwitch<Operation *, WarpValue>(op)
      .Case([&](ViewOp view) { return evaluateView(view); })
      .Case<LocalOp, TableOp>([&](auto fixed) {
        return arrayOf(memory::other, 0, fixed.getShape(), type);
      })
      .Case([&](SharedOp shared) {
        return arrayOf(isAdded(shared) ? memory::other : memory::usersShared, 0,
                       shared.getShape(), type);
      })
      .Case([&](DynamicSharedOp) {
        return arrayOf(memory::usersShared, 0, madeUpValues, type);
      })
      .Case([&](CapturedOp captured) {
        return arrayOf(memory::captured, captured.getAddress(), {}, type);
      })
      .Default([](Operation *) { return WarpValue(); });
}

WarpValue WarpValues::evaluateNumber(Operation *op, Certainty certainty) const {
  ScalarType type = scalarTypeOf(op->getResult(0).getType());
  SmallVector<std::pair<ScalarType, const Lanes *>, 3> inputs;
  for (Value operand : op->getOperands()) {
    if (!isScalar(operand.getType()))
      return {};
    inputs.emplace_back(scalarTypeOf(operand.getType()),
                        &(*this)[operand].numbers);
  }
  auto input = [&](unsigned index, unsigned lane) {
    return unpack(inputs[index].first, (*inputs[index].second)[lane]);
  };
  auto each = [&](auto compute) {
    return WarpValue{certainty, eachLane([&](unsigned lane) {
                       return pack(compute(lane));
                     })};
  };
  auto scramble = [&](Operation *) {
    if (certainty != Certainty::MadeUp)
      return WarpValue();
    return WarpValue{certainty, eachLane([&](unsigned lane) {
                       uint64_t seed = 0;
                       for (auto [_, numbers] : inputs)
                         seed = seed * madeUpValues + seed + (*numbers)[lane];
                       return makeUp(type, seed);
                     })};
  };
  if (type.isInexact() && certainty == Certainty::MadeUp)
    return scramble(op);
  if (type.isComplex() ||
      llvm::any_of(inputs, [](auto each) { return each.first.isComplex(); }))
    return scramble(op);

  return TypeSwitch<Operation *, WarpValue>(op)
      .Case([&](ConstantOp constant) {
        return WarpValue::ofAll(pack(*constantOf(constant.getValue())));
      })
      .Case([&](ZeroOp) { return WarpValue::ofAll(0); })
      .Case([&](CastOp) {
        return each([&](unsigned lane) { return input(0, lane).cast(type); });
      })
      .Case([&](NegOp) {
        return each([&](unsigned lane) { return negate(input(0, lane)); });
      })
      .Case([&](BitsOp bits) {
        if (bits.getKind() != BitsKind::count_ones)
          return scramble(op);
        return each([&](unsigned lane) {
          return Scalar::ofInteger(type, std::popcount(input(0, lane).bits()));
        });
      })
      .Case([&](BinaryOp binary) {
        BinaryKind kind = binary.getKind();
        return each([&](unsigned lane) {
          return kjit::evaluate(kind, input(0, lane), input(1, lane));
        });
      })
      .Case([&](CmpOp compare) {
        Comparison comparison = compare.getComparison();
        return each([&](unsigned lane) {
          return Scalar::ofBool(
              kjit::evaluate(comparison, input(0, lane), input(1, lane)));
        });
      })
      .Default(scramble);
}

WarpValue WarpValues::evaluate(Operation *op, LaneMask active) const {
  if (auto select = dyn_cast<SelectOp>(op)) {
    const WarpValue &condition = (*this)[select.getCondition()];
    WarpValue chosen = (*this)[select.getFalseValue()];
    chosen.take((*this)[select.getTrueValue()], condition.trueLanes());
    chosen.doubt(condition.certainty);
    return chosen;
  }
  Type type = op->getResult(0).getType();
  if (isa<ArrayType>(type))
    return evaluateArray(op);
  Certainty certainty = Certainty::Exact;
  for (Value operand : op->getOperands())
    certainty = std::max(certainty, (*this)[operand].certainty);
  if (certainty == Certainty::Unknown || !isScalar(type))
    return {};

  return TypeSwitch<Operation *, WarpValue>(op)
      .Case([&](PositionOp read) { return evaluatePosition(read); })
      .Case([&](LaneOp) {
        return WarpValue{certainty,
                         eachLane([](unsigned lane) { return lane; })};
      })
      .Case([&](ActiveMaskOp) { return WarpValue::ofAll(active); })
      .Case([&](VoteOp vote) {
        LaneMask ayes = (*this)[vote.getPredicate()].trueLanes() & active;
        std::array<LaneMask, 4> results{ayes, ayes == active, ayes != 0,
                                        ayes == active || !ayes};
        WarpValue result = WarpValue::ofAll(results[size_t(vote.getKind())]);
        result.doubt(certainty);
        return result;
      })
      .Case([&](ShuffleOp shuffle) {
        const Lanes &numbers = (*this)[shuffle.getValue()].numbers;
        const Lanes &others = (*this)[shuffle.getLane()].numbers;
        return WarpValue{certainty, eachLane([&](unsigned lane) {
                           auto other = unsigned(others[lane]) % warpLanes;
                           unsigned source = std::array{
                               other, lane - other, lane + other,
                               lane ^ other}[size_t(shuffle.getKind())];
                           return numbers[source < warpLanes ? source : lane];
                         })};
      })
      .Case([&](DimOp dim) {
        return WarpValue{certainty,
                         (*this)[dim.getArray()].axes[dim.getAxis()].extent};
      })
      .Case([&](StrideOp query) {
        return WarpValue{
            certainty, (*this)[query.getArray()].axes[query.getAxis()].stride};
      })
      .Default([&](Operation *) { return evaluateNumber(op, certainty); });
}
