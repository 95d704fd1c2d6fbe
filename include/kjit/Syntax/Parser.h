// The parser accepts what CPython 3.14's `ast.parse` accepts, within Limits.h.
// Like it, it leaves rules of scope to later stages: a `break` outside a loop,
// a repeated parameter or keyword, a `*x` where nothing can be unpacked.
//
// It also refuses: letters and `\N{...}` names newer than the Unicode tables of
// utf8proc and LLVM, abbreviations such as `\N{NBSP}`, encodings that iconv
// lacks or that move ASCII, and the `<>` of `barry_as_FLUFL`.

#ifndef KJIT_SYNTAX_PARSER_H
#define KJIT_SYNTAX_PARSER_H

#include "kjit/Syntax/AST.h"

#include "llvm/Support/Allocator.h"

#include <memory>

namespace kjit::ast {

/// A parsed file. Nodes point into it, so it never moves.
struct Tree {
  explicit Tree(SourceFile file) : file(std::move(file)) {}
  Tree(const Tree &) = delete;
  Tree &operator=(const Tree &) = delete;

  SourceFile file;
  llvm::BumpPtrAllocator arena;
  /// The statements of a module.
  Body body;
  /// What `parseExpression` read; null for a module.
  const Expr *expression = nullptr;
};

/// These throw `Error`, with a diagnostic for each independent fault.
std::unique_ptr<Tree> parseFile(const std::string &path);

/// `bytes` are decoded as a file's are: by the byte order mark or the coding
/// line, or else as UTF-8.
std::unique_ptr<Tree> parseModule(std::string name, std::string_view bytes);

/// Reads UTF-8 as Python's `eval` does, so leading blanks are allowed.
std::unique_ptr<Tree> parseExpression(std::string name, std::string_view text);

} // namespace kjit::ast

#endif // KJIT_SYNTAX_PARSER_H
