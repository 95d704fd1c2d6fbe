// Instructions that ptxas gets wrong. The code generator chooses them by
// itself, whatever the IR says: it makes `mul.hi` of a division, `abs` of a
// choice, and 16-bit instructions of wider ones. Nor does LLVM publish NVPTX's
// opcodes, which a pass on machine code would need. So they are replaced in
// the text of its output.

#include "../GpuStages.h"
#include "Shields.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using kjit::backend::shieldInPtx;

/// The instruction on the operands as words. `sign` is "s" or "u".
static std::string inWords(StringRef name, StringRef sign, bool isBinary) {
  std::string widen = formatv("cvt.{0}32.{0}16", sign);
  return formatv("{{ .reg .b32 a, b; {0} a, $1; {1}{2}.{3}32 a, a{4}; "
                 "cvt.u16.u32 $0, a; }",
                 widen, isBinary ? widen + " b, $2; " : "", name, sign,
                 isBinary ? ", b" : "");
}

/// A float's conversion to a word, of which the low half is kept. `types` are
/// such as "u32.f64". The code generator has seen to floats out of range.
static std::string viaWord(StringRef types) {
  return formatv("{{ .reg .b32 a; cvt.rzi.{0} a, $1; cvt.u16.u32 $0, a; }",
                 types);
}

/// What stands for each, with `$0` and so on for its operands.
static const StringMap<std::string> &replacements() {
  static const StringMap<std::string> table{
      // 12.0 to 13.0 fuse this into a 64-bit subtraction from it, and then
      // borrow when the low word that they subtract is 0.
      {"mul.hi.u32", "mad.hi.u32 $0, $1, $2, 0;"},
      // 13.0 lets minus -32768 be 32768, also where it finds a 0 to subtract
      // from.
      {"neg.s16", inWords("neg", "s", false)},
      {"abs.s16", inWords("abs", "s", false)},
      {"sub.s16", inWords("sub", "s", true)},
      // It fuses these with a comparison of their result, as if on pairs.
      {"min.s16", inWords("min", "s", true)},
      {"max.s16", inWords("max", "s", true)},
      {"min.u16", inWords("min", "u", true)},
      {"max.u16", inWords("max", "u", true)},
      // 12.0 to 13.0 drop the widening of these, and yet write only half of the
      // register if they find the same conversion twice.
      {"cvt.rzi.s16.bf16", viaWord("s32.bf16")},
      {"cvt.rzi.s16.f16", viaWord("s32.f16")},
      {"cvt.rzi.s16.f32", viaWord("s32.f32")},
      {"cvt.rzi.s16.f64", viaWord("s32.f64")},
      {"cvt.rzi.u16.bf16", viaWord("u32.bf16")},
      {"cvt.rzi.u16.f16", viaWord("u32.f16")},
      {"cvt.rzi.u16.f32", viaWord("u32.f32")},
      {"cvt.rzi.u16.f64", viaWord("u32.f64")},
      {"cvt.rzi.ftz.s16.f32", viaWord("ftz.s32.f32")},
      {"cvt.rzi.ftz.u16.f32", viaWord("ftz.u32.f32")},
      // It takes these for never negative, though the lowest number stays so.
      {"abs.s32", shieldInPtx(/*isWide=*/false, "abs.s32")},
      {"abs.s64", shieldInPtx(/*isWide=*/true, "abs.s64")}};
  return table;
}

static void appendFilled(std::string &out, StringRef form, StringRef list) {
  SmallVector<StringRef, 3> operands;
  list.split(operands, ", ");
  for (size_t at = 0; at < form.size(); ++at)
    if (form[at] == '$')
      out += operands[form[++at] - '0'];
    else
      out += form[at];
}

std::string kjit::backend::avoidGpuMiscompiles(std::string_view ptx) {
  std::string result;
  bool isUsers = false;
  for (StringRef rest = ptx; !rest.empty();) {
    StringRef line;
    std::tie(line, rest) = rest.split('\n');
    if (line.starts_with("\t//") && line.ends_with(" inline asm"))
      isUsers = line.contains("begin");
    // LLVM writes a tab, the name, a space and a tab, and the operands.
    auto [name, operands] = line.ltrim('\t').split(" \t");
    auto found = replacements().find(name);
    if (isUsers || found == replacements().end())
      result += line;
    else
      appendFilled(result += '\t', found->second, operands.split(';').first);
    result += '\n';
  }
  return result;
}
