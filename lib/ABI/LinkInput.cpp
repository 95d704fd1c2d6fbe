#include "kjit/ABI/LinkInput.h"

#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"

#include "llvm/Support/MemoryBuffer.h"

#include <filesystem>

using namespace kjit;
namespace fs = std::filesystem;

static LinkKind kindOf(const fs::path &path) {
  const std::pair<const char *, LinkKind> kinds[] = {
      {".cu", LinkKind::Source},   {".ptx", LinkKind::Ptx},
      {".cubin", LinkKind::Cubin}, {".fatbin", LinkKind::Fatbin},
      {".o", LinkKind::Object},    {".a", LinkKind::Archive},
      {".ltoir", LinkKind::LtoIr}};
  std::vector<const char *> known;
  for (auto [extension, kind] : kinds) {
    if (path.extension() == extension)
      return kind;
    known.push_back(extension);
  }
  throw Error("unknown-link-kind"_diag, Location{path},
              concat("Don't know how to link file with ",
                     path.has_extension()
                         ? "extension " + path.extension().string()
                         : "no extension",
                     "; the name must end in one of ", join(known)));
}

LinkInput LinkInput::fromFile(const std::string &path) {
  LinkInput input{kindOf(path), path};
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false,
                                          /*IsVolatile=*/true);
  if (!file)
    throw Error("link-file-missing"_diag, Location{path},
                "cannot read this file to link it: " +
                    file.getError().message());
  input.bytes = (*file)->getBuffer();
  std::error_code ignored;
  if (input.kind == LinkKind::Source)
    input.includeFolders = {
        fs::weakly_canonical(fs::absolute(path), ignored).parent_path()};
  return input;
}
