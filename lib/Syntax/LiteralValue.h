// The values of number and string tokens. Faults are placed from `offset`.

#ifndef KJIT_LIB_SYNTAX_LITERALVALUE_H
#define KJIT_LIB_SYNTAX_LITERALVALUE_H

#include "Token.h"

#include "llvm/Support/Allocator.h"

namespace kjit::ast {

/// The radix of the number at the start of `text`.
unsigned radixOf(std::string_view text);

Literal numberValue(std::string_view text, uint32_t offset,
                    llvm::BumpPtrAllocator &arena);

/// The value of what stands between a string's quotes, or between its fields.
std::string stringValue(std::string_view text, uint32_t offset,
                        const StringStyle &style);

} // namespace kjit::ast

#endif // KJIT_LIB_SYNTAX_LITERALVALUE_H
