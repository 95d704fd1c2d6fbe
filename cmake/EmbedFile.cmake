# The script behind kjit_embed.

file(READ ${INPUT} bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
file(WRITE ${OUTPUT} "#include <string_view>
namespace kjit {
std::string_view ${NAME}() {
  alignas(8) static const unsigned char bytes[] = {${bytes}};
  return {reinterpret_cast<const char *>(bytes), sizeof bytes};
}
}
")
