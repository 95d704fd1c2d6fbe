#include "Platform.h"
#include "kjit/Dialect/IR/Facts.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace kjit;
using namespace kjit::lowering;
namespace NVVM = mlir::NVVM;

namespace {

class GpuPlatform final : public Platform {
public:
  GpuPlatform(Emitter &e, Arch arch) : e(e), hasClusters(arch.number >= 90) {
    e.getContext()->loadDialect<NVVM::NVVMDialect>();
    // An aligned barrier needs the whole warp, and a thread that has failed, or
    // is leaving a grid's barrier, may still be on its way out. Before sm_70
    // there is no other kind.
    warpsStayWhole =
        arch.number < 70 || !(contains<kj::ReportOp>(e.module) ||
                              contains<kj::GridBarrierOp>(e.module));
  }

  SmallVector<Type> hiddenParameters() override { return {}; }

  /// LLVM drops the attribute from functions that turn out not to need it.
  void enter(LLVM::LLVMFuncOp function, ValueRange) override {
    function.setConvergent(true);
  }

  void exportKernel(kj::FuncOp original, LLVM::LLVMFuncOp kernel) override {
    if (unsigned threads = kj::factsOf(e.module).maxBlockThreads)
      kernel->setAttr(NVVM::NVVMDialect::getMaxntidAttrName(),
                      e.getDenseI32ArrayAttr(int32_t(threads)));
    for (mlir::NamedAttribute limit : original->getDialectAttrs())
      if (hasClusters ||
          limit.getName() != NVVM::NVVMDialect::getClusterMaxBlocksAttrName())
        kernel->setAttr(limit.getName(), limit.getValue());
    kernel.setLinkage(LLVM::Linkage::External);
    kernel->setAttr(NVVM::NVVMDialect::getKernelFuncAttrName(),
                    e.getUnitAttr());
  }

  std::string kernelSymbol(StringRef name) override { return name.str(); }

  bool runsPtx() override { return true; }

  /// Local arrays stay generic: the back end crashes on allocas in space 5.
  Value stackHasRoom() override { return e.isNonZero(e.i32(1)); }

  unsigned addressSpace(AddressSpace space) override {
    if (space == AddressSpace::Global)
      return unsigned(NVVM::NVVMMemorySpace::Global);
    return space == AddressSpace::Shared
               ? unsigned(NVVM::NVVMMemorySpace::Shared)
               : 0;
  }

  StringRef atomicScope() override { return "device"; }

  Value callMath(StringRef name, ValueRange arguments) override {
    return e.callExternal(("__nv_" + name).str(), arguments[0].getType(),
                          arguments);
  }

  Value approximate(StringRef name, ValueRange arguments) override {
    Type type = arguments[0].getType();
    if (!type.isF32())
      return {};
    if (name == "div" || name == "sqrt")
      return e.intrinsic("nvvm." + name + ".approx.ftz.f", type, arguments);
    if (llvm::is_contained(
            {"sin", "cos", "tan", "exp", "log", "log2", "log10", "pow"}, name))
      return callMath(("fast_" + name + "f").str(), arguments);
    return {};
  }

  void print(Value format, ValueRange values) override {
    constexpr int64_t slot = 8;
    Value packed = values.empty()
                       ? e.zero(e.pointerType())
                       : e.allocateInFrame(slot * int64_t(values.size()));
    for (auto [index, value] : llvm::enumerate(values))
      LLVM::StoreOp::create(
          e, value, e.offsetBytes(packed, e.i64(slot * int64_t(index))));
    e.callExternal("vprintf", e.getI32Type(), {format, packed});
  }

  Value sharedBuffer(StringRef name, int64_t bytes,
                     unsigned alignment) override {
    // PTX has no empty array but the dynamic one.
    return sharedGlobal(name, std::max<int64_t>(bytes, 1), alignment,
                        LLVM::Linkage::Internal);
  }

  std::pair<Value, Value> dynamicShared(unsigned alignment) override {
    return {sharedGlobal("kjit$dynamic_shared", 0, alignment,
                         LLVM::Linkage::External),
            NVVM::DynamicSmemSize::create(e, e.getI32Type())};
  }

  Value position(kj::Coordinate coordinate, unsigned axis) override {
    using namespace NVVM;
    switch (coordinate) {
    case kj::Coordinate::thread_idx:
      return below(kj::factsOf(e.module).block[axis],
                   read<ThreadIdXOp, ThreadIdYOp, ThreadIdZOp>(axis));
    case kj::Coordinate::block_idx:
      return read<BlockIdXOp, BlockIdYOp, BlockIdZOp>(axis);
    case kj::Coordinate::block_dim:
      return read<BlockDimXOp, BlockDimYOp, BlockDimZOp>(axis);
    case kj::Coordinate::grid_dim:
      return read<GridDimXOp, GridDimYOp, GridDimZOp>(axis);
    }
    llvm_unreachable("unknown coordinate");
  }

  Value lane() override { return NVVM::LaneIdOp::create(e, e.getI32Type()); }

  void barrier() override { barrierIntrinsic("sync", {}, e.i32(0)); }

  Value tally(kj::Tally kind, Value predicate) override {
    SmallVector<Value> arguments{e.i32(0), predicate};
    if (kind == kj::Tally::count)
      return barrierIntrinsic("red.popc", e.getI32Type(), arguments);
    return e.resize(
        barrierIntrinsic(kind == kj::Tally::all ? "red.and" : "red.or",
                         e.getI1Type(), arguments),
        e.getI32Type());
  }

  void fence(kj::FenceScope scope) override {
    using enum NVVM::MemScopeKind;
    NVVM::MembarOp::create(e, std::array{CTA, GPU, SYS}[size_t(scope)]);
  }

  void syncWarp(Value mask) override { NVVM::SyncWarpOp::create(e, mask); }

  Value shuffle(kj::ShuffleKind kind, Value mask, Value word,
                Value lane) override {
    using enum NVVM::ShflKind;
    Value lastLane = e.i32(kind == kj::ShuffleKind::up ? 0 : 31);
    return NVVM::ShflOp::create(e, e.getI32Type(), mask, word, lane, lastLane,
                                std::array{idx, up, down, bfly}[size_t(kind)],
                                nullptr);
  }

  Value vote(kj::VoteKind kind, Value mask, Value predicate) override {
    using enum NVVM::VoteSyncKind;
    Type type = kind == kj::VoteKind::ballot ? e.getI32Type() : e.getI1Type();
    return e.resize(NVVM::VoteSyncOp::create(
                        e, type, mask, predicate,
                        std::array{ballot, all, any, uni}[size_t(kind)]),
                    e.getI32Type());
  }

  Value match(kj::MatchKind kind, Value mask, Value bits) override {
    if (!e.offers(70))
      return {};
    StringRef type = bits.getType().isInteger(64) ? "i64" : "i32";
    Type word = e.getI32Type();
    if (kind == kj::MatchKind::any)
      return e.intrinsic("nvvm.match.any.sync." + type, word, {mask, bits});
    return e.unpack(e.intrinsic("nvvm.match.all.sync." + type + "p",
                                e.packedType({word, e.getI1Type()}),
                                {mask, bits}))[0];
  }

  Value activeMask() override {
    return e.intrinsic("nvvm.activemask", e.getI32Type(), {});
  }

  /// The driver gives each cooperative launch a workspace, whose second word is
  /// for the barrier. CUDA's cooperative groups find it in the same way.
  Value gridWord() override {
    auto half = [&](StringRef number) {
      return e.resize(
          e.intrinsic("nvvm.read.ptx.sreg.envreg" + number, e.getI32Type(), {}),
          e.getI64Type());
    };
    Value high = LLVM::ShlOp::create(e, half("1"), e.i64(32));
    Value workspace = LLVM::IntToPtrOp::create(
        e, e.pointerType(addressSpace(AddressSpace::Global)),
        LLVM::OrOp::create(e, high, half("2")), nullptr);
    return e.offsetBytes(workspace, e.i64(4));
  }

  /// PTX lets a sleep take no time, which is all that older GPUs can do.
  void sleep(Value nanoseconds) override {
    if (e.offers(70))
      e.intrinsic("nvvm.nanosleep", {}, nanoseconds);
  }

  Value clock() override {
    return e.intrinsic("nvvm.read.ptx.sreg.clock64", e.getI64Type(), {});
  }

  void afterPoll() override {}

private:
  template <typename X, typename Y, typename Z>
  Value read(unsigned axis) {
    Type type = e.getI32Type();
    if (axis == 0)
      return X::create(e, type);
    return axis == 1 ? Value(Y::create(e, type)) : Value(Z::create(e, type));
  }

  /// A `limit` of 0 says nothing.
  Value below(unsigned limit, Value position) {
    if (limit)
      position.getDefiningOp()->setAttr(
          "range", LLVM::ConstantRangeAttr::get(e.getContext(), 32, 0, limit));
    return position;
  }

  /// NVVM's own barrier operation is always aligned.
  Value barrierIntrinsic(StringRef kind, Type result, ValueRange arguments) {
    return e.intrinsic("nvvm.barrier.cta." + kind +
                           (warpsStayWhole ? ".aligned.all" : ".all"),
                       result, arguments);
  }

  Value sharedGlobal(StringRef name, int64_t bytes, unsigned alignment,
                     LLVM::Linkage linkage) {
    LLVM::GlobalOp &global = globals[name];
    if (!global) {
      mlir::OpBuilder::InsertionGuard guard(e);
      e.setInsertionPointToStart(e.module.getBody());
      global = LLVM::GlobalOp::create(
          e, LLVM::LLVMArrayType::get(e.getI8Type(), bytes),
          /*isConstant=*/false, linkage, name, mlir::Attribute(),
          storageAlignment, addressSpace(AddressSpace::Shared));
    }
    if (global.getAlignment() < alignment)
      global.setAlignment(alignment);
    return LLVM::AddressOfOp::create(e, global);
  }

  Emitter &e;
  bool hasClusters;
  bool warpsStayWhole;
  llvm::StringMap<LLVM::GlobalOp> globals;
};

} // namespace

std::unique_ptr<Platform> lowering::makeGpuPlatform(Emitter &emitter,
                                                    Arch arch) {
  return std::make_unique<GpuPlatform>(emitter, arch);
}
