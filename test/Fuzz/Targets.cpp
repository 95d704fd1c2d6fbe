#include "Targets.h"

#include "Npy.h"
#include "kjit/Compiler/Program.h"
#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"
#include "kjit/Syntax/Dump.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

#include <sys/mman.h>
#include <unistd.h>

using namespace kjit;
using namespace kjit::command;

static void require(bool holds, const char *claim) {
  if (!holds)
    throw InternalError(concat("it does not hold that ", claim));
}

/// Nothing if the input is refused, as it may be.
template <typename Parse>
static auto attempt(Parse parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const Error &error) {
    llvm::StringRef text = error.what();
    const llvm::UTF8 *start = text.bytes_begin();
    require(text.ends_with("\n") && !text.contains('\x1b') &&
                llvm::isLegalUTF8String(&start, text.bytes_end()),
            "a refusal is whole lines of plain text");
    return std::nullopt;
  }
}

static void checkRanges(const ast::Node &node) {
  require(node.range.begin <= node.range.end &&
              node.range.end <= node.range.file->text().size(),
          "a node lies within its file");
  ast::forEachChild(node, checkRanges);
}

static bool fuzzPython(std::string_view bytes) {
  auto tree = attempt([&] { return ast::parseModule("fuzz.py", bytes); });
  if (!tree)
    return false;
  for (const ast::Stmt *statement : (*tree)->body)
    checkRanges(*statement);
  require(llvm::isASCII(ast::dump(**tree, {.positions = true})),
          "a dump is ASCII");
  return true;
}

static bool fuzzSignature(std::string_view bytes) {
  auto signature = attempt([&] { return parseSignature(bytes); });
  if (signature)
    require(parseSignature(toString(*signature)) == *signature,
            "a printed signature reads back");
  return signature.has_value();
}

static NpyFile readNpyFrom(std::string_view bytes) {
  static const int file = memfd_create("fuzz.npy", MFD_CLOEXEC);
  require(ftruncate(file, 0) == 0 &&
              pwrite(file, bytes.data(), bytes.size(), 0) == ssize(bytes),
          "a file can be made in memory");
  return readNpy(concat("/proc/self/fd/", file));
}

static bool fuzzNpy(std::string_view bytes) {
  auto file = attempt([&] { return readNpyFrom(bytes); });
  if (!file)
    return false;
  const HostArray &array = file->array;
  HostArray again = readNpyFrom(encodeNpy(array, file->byteOrder)).array;
  require(
      again.element() == array.element() && again.record() == array.record() &&
          again.shape() == array.shape() && again.order() == array.order() &&
          std::ranges::equal(again.bytes(), array.bytes()),
      "a written array reads back");
  return true;
}

std::span<const fuzz::Target> fuzz::targets() {
  static constexpr Target all[] = {
      {"npy", fuzzNpy}, {"python", fuzzPython}, {"signature", fuzzSignature}};
  return all;
}
