#include "kjit/Conversion/LineInfo.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using kjit::LineInfo;

/// PTX is ASCII, and its strings have no escapes, so other bytes become %XX.
static std::string spelledForPtx(StringRef text) {
  std::string spelled;
  for (char byte : text) {
    if (llvm::isPrint(byte) && byte != '"' && byte != '\\')
      spelled += byte;
    else
      spelled += "%" + llvm::toHex(StringRef(&byte, 1));
  }
  return spelled;
}

namespace {

class Scopes {
public:
  Scopes(const LineInfo &info, MLIRContext *context) : info(info), b(context) {}

  void attachTo(LLVM::LLVMFuncOp function) {
    SmallVector<Frame> own = framesOf(function.getLoc());
    if (function.isExternal() || own.empty())
      return;
    Frame start = own.back();
    LLVM::DISubprogramAttr scope =
        subprogram(*start.function, function.getSymNameAttr());
    DenseMap<Location, Location> scoped;
    function.getBody().walk([&](Operation *op) {
      auto [entry, isNew] = scoped.try_emplace(op->getLoc(), op->getLoc());
      if (isNew) {
        SmallVector<Frame> frames = framesOf(op->getLoc());
        entry->second =
            stack(frames.empty() ? ArrayRef(start) : ArrayRef(frames), scope);
      }
      op->setLoc(entry->second);
    });
    function->setLoc(b.getFusedLoc({start.place}, scope));
  }

private:
  struct Frame {
    FileLineColLoc place;
    const LineInfo::Function *function;
  };

  /// The innermost of the user's functions that holds the place, if any does.
  const LineInfo::Function *functionAt(FileLineColLoc place) {
    auto [entry, isNew] = holders.try_emplace(place, nullptr);
    const LineInfo::Function *&found = entry->second;
    if (isNew)
      for (const LineInfo::Function &function : info.functions)
        if (function.firstLine <= place.getLine() &&
            place.getLine() <= function.lastLine &&
            place.getFilename() == function.file &&
            (!found || found->firstLine < function.firstLine))
          found = &function;
    return found;
  }

  /// The user's lines in a location, from the innermost callee outwards.
  SmallVector<Frame> framesOf(Location location) {
    SmallVector<Frame> frames;
    SmallVector<Location> pending{location};
    while (!pending.empty()) {
      Location next = pending.pop_back_val();
      if (auto call = dyn_cast<CallSiteLoc>(next))
        pending.append({call.getCaller(), call.getCallee()});
      else if (auto fused = dyn_cast<FusedLoc>(next))
        llvm::append_range(pending, fused.getLocations().take_front());
      else if (auto place = dyn_cast<FileLineColLoc>(next))
        if (const LineInfo::Function *function = functionAt(place))
          frames.push_back({place, function});
    }
    return frames;
  }

  Location stack(ArrayRef<Frame> frames, LLVM::DISubprogramAttr outermost) {
    Location location = within(frames.back(), outermost);
    for (const Frame &frame : llvm::reverse(frames.drop_back())) {
      LLVM::DISubprogramAttr &scope = inlined[frame.function];
      if (!scope)
        scope = subprogram(*frame.function, {});
      location = CallSiteLoc::get(within(frame, scope), location);
    }
    return location;
  }

  Location within(Frame frame, LLVM::DISubprogramAttr scope) {
    LLVM::DIFileAttr file = fileOf(*frame.function);
    if (file == scope.getFile())
      return b.getFusedLoc({frame.place}, scope);
    return b.getFusedLoc({frame.place},
                         LLVM::DILexicalBlockFileAttr::get(scope, file, 0));
  }

  LLVM::DIFileAttr fileOf(const LineInfo::Function &function) {
    LLVM::DIFileAttr &file = files[function.file];
    if (file)
      return file;
    // A tool may run in another folder. A name such as <stdin> stays.
    llvm::SmallString<128> path(function.file);
    if (llvm::sys::fs::exists(path))
      std::ignore = llvm::sys::fs::make_absolute(path);
    file = LLVM::DIFileAttr::get(
        b.getContext(), spelledForPtx(llvm::sys::path::filename(path)),
        spelledForPtx(llvm::sys::path::parent_path(path)));
    return file;
  }

  LLVM::DISubprogramAttr subprogram(const LineInfo::Function &function,
                                    StringAttr symbol) {
    LLVM::DIFileAttr file = fileOf(function);
    // NVIDIA's tools know no Python.
    if (!unit)
      unit = LLVM::DICompileUnitAttr::get(
          DistinctAttr::create(b.getUnitAttr()),
          llvm::dwarf::DW_LANG_C_plus_plus, file, b.getStringAttr("kjit"),
          !info.forDebugger,
          info.forDebugger ? LLVM::DIEmissionKind::Full
                           : LLVM::DIEmissionKind::DebugDirectivesOnly,
          LLVM::DINameTableKind::None);
    return LLVM::DISubprogramAttr::get(
        b.getContext(), DistinctAttr::create(b.getUnitAttr()), unit, file,
        b.getStringAttr(spelledForPtx(function.name)), symbol, file,
        function.firstLine, function.firstLine,
        LLVM::DISubprogramFlags::Definition,
        LLVM::DISubroutineTypeAttr::get(b.getContext(), {}), {}, {});
  }

  const LineInfo &info;
  Builder b;
  LLVM::DICompileUnitAttr unit;
  llvm::StringMap<LLVM::DIFileAttr> files;
  DenseMap<Attribute, const LineInfo::Function *> holders;
  DenseMap<const LineInfo::Function *, LLVM::DISubprogramAttr> inlined;
};

} // namespace

void LineInfo::attachTo(ModuleOp module) const {
  Scopes scopes(*this, module.getContext());
  for (LLVM::LLVMFuncOp function : module.getOps<LLVM::LLVMFuncOp>())
    scopes.attachTo(function);
}

void kjit::forgetCallers(ModuleOp module) {
  module.walk([](Operation *op) {
    if (auto inlined = dyn_cast<CallSiteLoc>(op->getLoc()))
      op->setLoc(inlined.getCallee());
  });
}
