#include "kjit/Cuda/Linkable.h"

#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/Archive.h"
#include "llvm/Object/ELF.h"
#include "llvm/Support/Endian.h"

using namespace kjit;
using namespace kjit::cuda;
using llvm::StringRef;
using Elf = llvm::object::ELF64LEFile;

[[noreturn]] static void refuse(const LinkInput &input,
                                const std::string &problem) {
  throw Error("bad-link-input"_diag, Location{input.name},
              "cannot link this: " + problem);
}

template <typename T>
static T orRefuse(llvm::Expected<T> value, const LinkInput &input) {
  if (!value)
    refuse(input, concat("it is damaged or cut short (",
                         toString(value.takeError()), ")"));
  return std::move(*value);
}

static bool isWordCharacter(char character) {
  return llvm::isAlnum(character) || StringRef("_$.%").contains(character);
}

/// Takes the next word or mark of PTX, past comments and strings.
static StringRef nextToken(StringRef &text) {
  while (true) {
    text = text.ltrim();
    if (text.consume_front("//"))
      text = text.split('\n').second;
    else if (text.consume_front("/*"))
      text = text.split("*/").second;
    else if (text.consume_front("\""))
      text = text.split('"').second;
    else
      break;
  }
  StringRef token = text.take_while(isWordCharacter);
  if (token.empty())
    token = text.take_front();
  text = text.drop_front(token.size());
  return token;
}

/// After `.visible .func`: the name, unless this only declares it.
static StringRef definedFunction(StringRef &text) {
  StringRef name;
  int depth = 0;
  for (StringRef token; !(token = nextToken(text)).empty() && token != ";";) {
    depth += (token == "(") - (token == ")");
    if (token == "{")
      return name;
    if (name.empty() && !depth && token != ")" && token.front() != '.')
      name = token;
  }
  return {};
}

static LinkableFacts inspectPtx(const LinkInput &input) {
  StringRef text = input.bytes;
  LinkableFacts facts;
  try {
    if (nextToken(text) == ".version")
      facts.version = parsePtxVersion(nextToken(text));
    if (nextToken(text) == ".target")
      facts.arch = parseArch(nextToken(text));
  } catch (const Error &error) {
    refuse(input, error.diagnostics().front().message);
  }
  if (!facts.version || !facts.arch)
    refuse(input, "it is not PTX, which starts with .version and .target");
  for (StringRef token; !(token = nextToken(text)).empty();)
    if (token == ".visible" && nextToken(text) == ".func")
      if (StringRef name = definedFunction(text); !name.empty())
        facts.functions.insert(name.str());
  return facts;
}

static Elf openElf(StringRef bytes, const LinkInput &input) {
  if (!bytes.starts_with("\177ELF\2\1"))
    refuse(input, "it is not a 64-bit ELF file");
  Elf elf = orRefuse(Elf::create(bytes), input);
  // A cubin's shared memory has sections of a size but no contents.
  for (const auto &section : orRefuse(elf.sections(), input))
    if (section.sh_type != llvm::ELF::SHT_NOBITS &&
        section.sh_type < llvm::ELF::SHT_LOPROC)
      std::ignore = orRefuse(elf.getSectionContents(section), input);
  return elf;
}

static Arch archOfCubin(const Elf &elf, StringRef bytes) {
  using namespace llvm::ELF;
  uint32_t flags = elf.getHeader().e_flags;
  if (elf.getHeader().e_ident[EI_ABIVERSION] == ELFABIVERSION_CUDA_V1)
    return {flags & EF_CUDA_SM, flags & EF_CUDA_ACCELERATORS_V1 ? 'a' : '\0'};
  // In the later layout, the assembler's note of its options has the suffix.
  Arch arch{(flags & EF_CUDA_SM_MASK) >> EF_CUDA_SM_OFFSET};
  if (bytes.contains(concat("-arch ", arch, "a ")))
    arch.suffix = 'a';
  return arch;
}

static LinkableFacts inspectCubin(const LinkInput &input) {
  Elf elf = openElf(input.bytes, input);
  if (elf.getHeader().e_machine != llvm::ELF::EM_CUDA)
    refuse(input, "it is an object for a processor, not a cubin");
  if (elf.getHeader().e_type != llvm::ELF::ET_REL)
    refuse(input, "it is a finished program; compile it with -rdc=true");
  LinkableFacts facts{archOfCubin(elf, input.bytes)};
  for (const auto &section : orRefuse(elf.sections(), input)) {
    if (section.sh_type != llvm::ELF::SHT_SYMTAB)
      continue;
    StringRef names = orRefuse(elf.getStringTableForSymtab(section), input);
    for (const auto &symbol : orRefuse(elf.symbols(&section), input))
      if (symbol.isDefined() && symbol.getType() == llvm::ELF::STT_FUNC &&
          symbol.getBinding() == llvm::ELF::STB_GLOBAL)
        facts.functions.insert(orRefuse(symbol.getName(names), input).str());
  }
  return facts;
}

/// The section `.nv.info` is a list of attributes: a byte of format, a byte of
/// kind, and two bytes that in one format count the bytes which follow.
std::vector<std::pair<std::string, size_t>>
cuda::frameSizes(std::string_view cubin) {
  using namespace llvm::support::endian;
  constexpr char sizedFormat = 0x04;
  // It holds the index of a symbol, and the bytes.
  constexpr char frameSizeKind = 0x11;
  constexpr size_t headBytes = 4;
  const LinkInput input{LinkKind::Cubin, "the linker's output"};
  Elf elf = openElf(cubin, input);
  StringRef attributes;
  const Elf::Elf_Shdr *symbols = nullptr;
  for (const auto &section : orRefuse(elf.sections(), input)) {
    if (section.sh_type == llvm::ELF::SHT_SYMTAB)
      symbols = &section;
    if (orRefuse(elf.getSectionName(section), input) == ".nv.info")
      attributes =
          llvm::toStringRef(orRefuse(elf.getSectionContents(section), input));
  }

  std::vector<std::pair<std::string, size_t>> frames;
  while (symbols && attributes.size() >= headBytes) {
    size_t bytes =
        attributes[0] == sizedFormat ? read16le(&attributes.data()[2]) : 0;
    StringRef value = attributes.substr(headBytes, bytes);
    if (attributes[1] == frameSizeKind && value.size() == 8) {
      const auto *symbol =
          orRefuse(elf.getSymbol(symbols, read32le(value.data())), input);
      StringRef names = orRefuse(elf.getStringTableForSymtab(*symbols), input);
      frames.emplace_back(orRefuse(symbol->getName(names), input),
                          read32le(value.data() + 4));
    }
    attributes = attributes.substr(headBytes + bytes);
  }
  if (frames.empty())
    refuse(input, "it does not tell how much stack a recursive function takes; "
                  "write a loop instead");
  return frames;
}

static constexpr StringRef fatbinMagic = "\x50\xED\x55\xBA";

static void checkFatbin(const LinkInput &input) {
  using namespace llvm::support::endian;
  // The magic, a version, the size of this header, and the size of the rest.
  constexpr size_t headerBytes = 16;
  const std::string &bytes = input.bytes;
  if (!bytes.starts_with(fatbinMagic) || bytes.size() < headerBytes)
    refuse(input, "it is not a fatbin");
  size_t start = read16le(&bytes[6]);
  if (start > bytes.size() || read64le(&bytes[8]) > bytes.size() - start)
    refuse(input, "it is cut short");
}

static void checkArchive(const LinkInput &input) {
  if (!input.bytes.starts_with("!<arch>\n"))
    refuse(input, "it is not an archive that holds its members");
  auto archive =
      orRefuse(llvm::object::Archive::create({input.bytes, input.name}), input);
  llvm::Error error = llvm::Error::success();
  size_t members = 0;
  for (const auto &member : archive->children(error)) {
    StringRef contents =
        llvm::expectedToOptional(member.getBuffer()).value_or("");
    if (contents.end() > input.bytes.data() + input.bytes.size())
      break;
    members += !contents.empty();
  }
  bool isDamaged = bool(error);
  llvm::consumeError(std::move(error));
  if (isDamaged || !members)
    refuse(input, "it is empty, damaged or cut short");
}

LinkableFacts cuda::inspect(const LinkInput &input) {
  switch (input.kind) {
  case LinkKind::Source:
    if (StringRef(input.bytes).rtrim('\0').contains('\0'))
      refuse(input, "it is not text");
    break;
  case LinkKind::Ptx:
    return inspectPtx(input);
  case LinkKind::Cubin:
    return inspectCubin(input);
  case LinkKind::Fatbin:
    checkFatbin(input);
    break;
  case LinkKind::Object:
    openElf(input.bytes, input);
    break;
  case LinkKind::Archive:
    checkArchive(input);
    break;
  case LinkKind::LtoIr:
    if (input.bytes.starts_with(fatbinMagic))
      checkFatbin(input);
    else if (!input.bytes.starts_with("\xED\x43\x4E\x7F"))
      refuse(input, "it is not LTO-IR");
    break;
  }
  return {};
}
