#include "LineDirectives.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/CodeGen/AsmPrinter.h"
#include "llvm/CodeGen/AsmPrinterHandler.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using kjit::backend::LineDirectives;

namespace {

class Writer : public AsmPrinterHandler {
public:
  explicit Writer(MCStreamer &out) : out(out) {}

  void beginFunction(const MachineFunction *function) override {
    subprogram = function->getFunction().getSubprogram();
    current = nullptr;
  }
  void endFunction(const MachineFunction *) override {}

  void beginInstruction(const MachineInstr *instruction) override {
    if (!subprogram || instruction->isMetaInstruction())
      return;
    const DILocation *place = nearestLine(instruction->getDebugLoc());
    if (!place && !current)
      place = DILocation::get(subprogram->getContext(), subprogram->getLine(),
                              0, subprogram);
    if (place && place != current)
      write(place);
  }

  void endModule() override {
    for (auto [file, number] : files) {
      SmallString<128> path = file->getDirectory();
      sys::path::append(path, file->getFilename());
      out.emitRawText(formatv("\t.file\t{0} \"{1}\"", number, path).str());
    }
    if (names.empty())
      return;
    out.emitRawText("\t.section\t.debug_str\n\t{");
    for (auto [name, number] : names) {
      std::string text = formatv("$L__info_string{0}:\n.b8 ", number);
      for (char byte : name)
        text += std::to_string(byte) + ",";
      out.emitRawText(text + "0");
    }
    out.emitRawText("\t}");
  }

private:
  /// Code that LLVM merged from two lines has none, but its call may have.
  static const DILocation *nearestLine(const DILocation *place) {
    while (place && !place->getLine())
      place = place->getInlinedAt();
    return place;
  }

  std::string spell(const DILocation *place) {
    unsigned file =
        files.try_emplace(place->getFile(), files.size() + 1).first->second;
    return formatv("{0} {1} {2}", file, place->getLine(), place->getColumn());
  }

  /// PTX refers to a call by the directive for it that came last.
  void write(const DILocation *place) {
    const DILocation *call = nearestLine(place->getInlinedAt());
    bool isCallKnown =
        current &&
        (call == current || call == nearestLine(current->getInlinedAt()));
    if (call && !isCallKnown)
      write(call);
    std::string text = "\t.loc\t" + spell(place);
    if (call) {
      StringRef name = place->getScope()->getSubprogram()->getName();
      text += formatv(", function_name $L__info_string{0}, inlined_at {1}",
                      names.try_emplace(name, names.size()).first->second,
                      spell(call));
    }
    out.emitRawText(text);
    current = place;
  }

  MCStreamer &out;
  DISubprogram *subprogram = nullptr;
  const DILocation *current = nullptr;
  MapVector<const DIFile *, unsigned> files;
  MapVector<StringRef, unsigned> names;
};

} // namespace

LineDirectives::LineDirectives(legacy::PassManagerBase &passes, Module &module)
    : passes(passes), isWanted(any_of(module.debug_compile_units(),
                                      [](const DICompileUnit *unit) {
                                        return unit->isDebugDirectivesOnly();
                                      })) {
  // Without its list of units, LLVM writes no directive of its own.
  if (isWanted)
    module.eraseNamedMetadata(module.getNamedMetadata("llvm.dbg.cu"));
}

void LineDirectives::add(Pass *pass) {
  auto *printer = dynamic_cast<AsmPrinter *>(pass);
  if (isWanted && printer)
    printer->addAsmPrinterHandler(
        std::make_unique<Writer>(*printer->OutStreamer));
  passes.add(pass);
}
