#include "Npy.h"

#include "NpyHeader.h"

#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"

#include <algorithm>
#include <cstdio>
#include <sys/stat.h>

using namespace kjit;
using namespace kjit::command;

static constexpr std::string_view magic = "\x93NUMPY";

/// Turns elements between `byteOrder` and the processor's.
static void convertByteOrder(std::span<std::byte> bytes, ScalarType element,
                             std::endian byteOrder) {
  if (byteOrder == std::endian::native)
    return;
  size_t width = element.part().bytes;
  for (auto at = bytes.begin(); at != bytes.end(); at += width)
    std::reverse(at, at + width);
}

static std::string fromLatin1(std::string_view text) {
  std::string utf8;
  for (uint8_t code : text)
    utf8 += code < 0x80 ? std::string(1, char(code))
                        : concat(char(0xC0 | code >> 6), char(code & 0xBF));
  return utf8;
}

namespace {
/// Reads from front to back, so that a pipe will do.
class NpyReader {
public:
  explicit NpyReader(const std::string &path)
      : path(path), file(std::fopen(path.c_str(), "rbe")) {
    if (!file)
      unreadable();
  }

  NpyFile read() {
    NpyHeader header = NpyHeader::parse(readHeaderText(), path);
    NpyFile result{allocate(header), header.byteOrder};
    std::span<std::byte> data = result.array.bytes();
    checkSize(readUpTo(data.data(), data.size()), data.size());
    // Writing such a file back would lose the rest.
    if (char extra = 0; readUpTo(&extra, 1))
      fail("npy-malformed"_diag, "the file goes on after the array's ",
           data.size(), " bytes; save one array in each file");

    convertByteOrder(data, header.element, header.byteOrder);
    // NumPy takes any other byte as true too, but generated code does not.
    if (header.element.isBool())
      for (std::byte &byte : data)
        byte = std::byte(byte != std::byte(0));
    return result;
  }

private:
  template <typename... Parts>
  [[noreturn]] void fail(DiagnosticName name, const Parts &...parts) const {
    throw Error(name, Location{path}, concat(parts...));
  }

  [[noreturn]] void unreadable() const {
    fail("npy-unreadable"_diag,
         "cannot read the file: ", std::generic_category().message(errno));
  }

  size_t readUpTo(void *to, size_t bytes) {
    size_t got = std::fread(to, 1, bytes, file.get());
    if (std::ferror(file.get()))
      unreadable();
    return got;
  }

  std::string readHeaderBytes(size_t count) {
    std::string bytes(count, '\0');
    if (readUpTo(bytes.data(), count) != count)
      fail("npy-truncated"_diag, "the file is truncated inside its header");
    return bytes;
  }

  void readMagic() {
    std::string start(magic.size(), '\0');
    start.resize(readUpTo(start.data(), start.size()));
    if (start.empty())
      fail("npy-truncated"_diag, "the file is empty");
    if (start.starts_with("PK\x03\x04") || start.starts_with("PK\x05\x06"))
      fail("not-npy"_diag, "this is a zip archive, such as numpy.savez writes; "
                           "save each array with numpy.save");
    if (!magic.starts_with(start))
      fail("not-npy"_diag,
           "this is not a .npy file; write one with numpy.save");
  }

  std::string readHeaderText() {
    readMagic();
    std::string version = readHeaderBytes(2);
    unsigned major = uint8_t(version[0]);
    unsigned minor = uint8_t(version[1]);
    if (major < 1 || major > 3 || minor != 0)
      fail("npy-malformed"_diag, "the file has format version ", major, ".",
           minor, ", but only 1.0, 2.0 and 3.0 are known");

    size_t length = 0;
    unsigned shift = 0;
    for (char byte : readHeaderBytes(major == 1 ? 2 : 4)) {
      length |= size_t(uint8_t(byte)) << shift;
      shift += 8;
    }
    constexpr size_t longestHeader = size_t(1) << 20;
    if (length > longestHeader)
      fail("npy-malformed"_diag, "the .npy header claims ", length,
           " bytes, but the limit is ", longestHeader);
    std::string text = readHeaderBytes(length);
    return major == 3 ? text : fromLatin1(text);
  }

  void checkSize(size_t present, size_t needed) const {
    if (present < needed)
      fail("npy-truncated"_diag, "the file is truncated: it holds ", present,
           " of the array's ", needed, " bytes");
  }

  HostArray allocate(const NpyHeader &header) {
    // Before allocating, so that a header alone cannot ask for terabytes.
    struct stat status{};
    if (auto bytes =
            HostArray::bytesFor(header.element, header.shape, header.record);
        bytes && fstat(fileno(file.get()), &status) == 0 &&
        S_ISREG(status.st_mode))
      checkSize(status.st_size - ftello(file.get()), *bytes);
    try {
      return {header.element, header.shape, header.order, header.record};
    } catch (const Error &error) {
      const Diagnostic &cause = error.diagnostics().front();
      fail(cause.name, cause.message);
    }
  }

  struct Close {
    void operator()(std::FILE *stream) const { std::fclose(stream); }
  };

  const std::string &path;
  std::unique_ptr<std::FILE, Close> file;
};
} // namespace

NpyFile command::readNpy(const std::string &path) {
  return NpyReader(path).read();
}

std::string command::encodeNpy(const HostArray &array, std::endian byteOrder) {
  std::string header = NpyHeader{array.element(), byteOrder, array.order(),
                                 array.shape(), array.record()}
                           .print();
  // A record's fields may need the longer length and the UTF-8 of version 3.0.
  // The data starts at a multiple of 64.
  constexpr size_t alignment = 64;
  bool isPlain = header.size() + alignment <= UINT16_MAX &&
                 std::ranges::all_of(header, isPrintable);
  size_t lengthBytes = isPlain ? 2 : 4;
  size_t prefixBytes = magic.size() + 2 + lengthBytes;
  header.append(alignment - 1 - (prefixBytes + header.size()) % alignment, ' ');
  header += '\n';

  std::string contents = concat(magic, isPlain ? '\1' : '\3', '\0');
  for (size_t index = 0; index < lengthBytes; ++index)
    contents += char(header.size() >> 8 * index);
  contents += header;
  size_t dataStart = contents.size();
  contents.append(reinterpret_cast<const char *>(array.bytes().data()),
                  array.bytes().size());
  convertByteOrder(
      std::as_writable_bytes(std::span(contents)).subspan(dataStart),
      array.element(), byteOrder);
  return contents;
}
