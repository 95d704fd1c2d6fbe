#ifndef KJIT_TOOLS_KJIT_NPYHEADER_H
#define KJIT_TOOLS_KJIT_NPYHEADER_H

#include "kjit/Types/Signature.h"

#include <bit>

namespace kjit::command {

constexpr bool isPrintable(char byte) { return byte >= ' ' && byte <= '~'; }

/// What the dictionary at the start of a .npy file says.
struct NpyHeader {
  ScalarType element;
  std::endian byteOrder = std::endian::native;
  Layout order = Layout::C;
  std::vector<int64_t> shape;
  /// Stands in for `element`.
  CompoundRef record;

  /// Throws an `Error` that names `path`.
  static NpyHeader parse(std::string_view text, const std::string &path);
  /// As NumPy writes it, but for the padding.
  std::string print() const;
};

} // namespace kjit::command

#endif // KJIT_TOOLS_KJIT_NPYHEADER_H
