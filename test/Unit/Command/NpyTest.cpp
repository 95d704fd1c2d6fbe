#include "Helpers/Fails.h"
#include "Helpers/Sandbox.h"

#include "Npy.h"
#include "kjit/Support/Text.h"

using namespace kjit;
using namespace kjit::command;
using namespace std::string_literals;
using testing::ElementsAre;

static std::string npy(const std::string &header, const std::string &data = "",
                       char version = 1) {
  return concat("\x93NUMPY", version, '\0', char(header.size()),
                char(header.size() >> 8), version == 1 ? "" : "\0\0"s, header,
                data);
}

static std::string header(const std::string &descr, const std::string &shape,
                          const std::string &fortran = "False") {
  return concat("{'descr': ", descr, ", 'fortran_order': ", fortran,
                ", 'shape': ", shape, ", }");
}

static std::string bytesOf(const HostArray &array) {
  return {reinterpret_cast<const char *>(array.bytes().data()),
          array.bytes().size()};
}

namespace {
struct Npy : testing::Test {
  NpyFile read(const std::string &contents) const {
    return readNpy(box.write("x.npy", contents));
  }

  Sandbox box;
};
} // namespace

TEST_F(Npy, ReadsEachVersion) {
  for (char version : {1, 2, 3}) {
    NpyFile file = read(npy(header("'<i2'", "(2,)"), "abcd", version));
    EXPECT_EQ(file.array.element(), dtype::int16);
    EXPECT_THAT(file.array.shape(), ElementsAre(2));
    EXPECT_EQ(bytesOf(file.array), "abcd");
  }
  EXPECT_THAT(
      read(
          npy(R"({"shape":(1L,2L),"fortran_order":False,"descr":"|u1"})", "ab"))
          .array.shape(),
      ElementsAre(1, 2));
}

TEST_F(Npy, WritesBackWhatNumPyWrote) {
  std::string text = header("'>c8'", "(2, 1)", "True");
  text.resize(117, ' ');
  std::string contents = npy(text + "\n", "abcdefghijklmnop");
  NpyFile file = read(contents);
  EXPECT_EQ(file.array.order(), Layout::Fortran);
  EXPECT_EQ(bytesOf(file.array), "dcbahgfelkjiponm");
  EXPECT_EQ(encodeNpy(file.array, file.byteOrder), contents);
}

TEST_F(Npy, RoundTripsEveryTypeAndOddShapes) {
  using Shape = std::vector<int64_t>;
  for (ScalarType type : dtype::all)
    for (const Shape &shape : {Shape{}, Shape{0}, Shape{3, 0, 2}, Shape(64, 1)})
      for (std::endian order : {std::endian::little, std::endian::big}) {
        HostArray array(type, shape);
        if (!array.bytes().empty())
          array.bytes()[0] = std::byte(1);
        NpyFile file = read(encodeNpy(array, order));
        EXPECT_EQ(file.array.element(), type);
        EXPECT_EQ(file.array.shape(), shape);
        EXPECT_EQ(bytesOf(file.array), bytesOf(array));
      }
}

TEST_F(Npy, ReadsAnyNonzeroByteAsTrue) {
  EXPECT_EQ(bytesOf(read(npy(header("'|b1'", "(3,)"), "\0\2\1"s)).array),
            "\0\1\1"s);
}

TEST_F(Npy, NoticesEveryTruncation) {
  std::string whole = npy(header("'<f4'", "(2,)"), "12345678");
  for (size_t size = 0; size < whole.size(); ++size)
    EXPECT_FAILS(read(whole.substr(0, size)), "npy-truncated", "x.npy: error");
  EXPECT_FAILS(read(npy(header("'<f8'", "(1000000000000000,)"), "1")),
               "npy-truncated", "1 of the array's 8000000000000000 bytes");
  EXPECT_FAILS(read(whole + whole), "npy-malformed", "goes on after");
}

TEST_F(Npy, NamesOtherKindsOfFile) {
  EXPECT_FAILS(readNpy(box.path("absent.npy")), "npy-unreadable",
               "absent.npy: error: cannot read the file: No such file");
  EXPECT_FAILS(readNpy(box.root), "npy-unreadable", "Is a directory");
  EXPECT_FAILS(read("PK\3\4 and so on"), "not-npy", "numpy.savez");
  EXPECT_FAILS(read("1,2\n"), "not-npy", "not a .npy file");
  EXPECT_FAILS(read(npy("{}", "", 4)), "npy-malformed", "version 4.0");
  EXPECT_FAILS(read("\x93NUMPY\2\0\xff\xff\xff\xff"s), "npy-malformed",
               "4294967295");
}

TEST_F(Npy, NamesUnsupportedTypes) {
  const std::pair<const char *, const char *> cases[] = {
      {"'|O'", "Python objects"},   {"[('a', '>f4')]", "'>f4'"},
      {"'|V2'", "raw records"},     {"'>U5'", "strings ('>U5')"},
      {"'<M8[5s]'", "dates"},       {"'<f16'", "long doubles"},
      {"'<i3'", "an unknown type"}, {"''", "an unknown type"}};
  for (auto [descr, cause] : cases)
    EXPECT_FAILS(read(npy(header(descr, "()"))), "npy-dtype", cause);
}

TEST_F(Npy, RefusesImpossibleShapes) {
  for (const std::string &shape :
       {"(-1,)"s, "(4294967296, 4294967296)"s, "(0, 9223372036854775807)"s,
        concat("(", join(std::vector(65, 1)), ")")})
    EXPECT_FAILS(read(npy(header("'<f4'", shape))), "impossible-shape",
                 "x.npy: error");
  EXPECT_FAILS(HostArray(dtype::uint8, {0, int64_t(1) << 62}),
               "impossible-shape", "4611686018427387903");
  EXPECT_FAILS(HostArray(dtype::uint16, {int64_t(1) << 61}), "out-of-memory",
               "4611686018427387904 bytes");
}

TEST_F(Npy, RefusesMalformedHeaders) {
  std::string good = header("'<f4'", "(2, 3)");
  for (size_t size = 0; size < good.size(); ++size)
    EXPECT_FAILS(read(npy(good.substr(0, size))), "npy-malformed",
                 "header is malformed");
  const std::pair<std::string, const char *> cases[] = {
      {"{'descr': '<f4', 'shape': ()}", "lacks 'fortran_order'"},
      {"{'shape': (), 'shape': ()}", "repeated"},
      {"{'\x1b[2J': 1}", "'?[2J' is unknown"},
      {header("'<f4'", "(99999999999999999999,)"), "does not fit 64 bits"},
      {header("'<f4'", "(1.5,)"), "64-bit integer"},
      {header("'<f4'", "()", "0"), "True or False"},
      {good + "x", "expected the end"}};
  for (const auto &[text, cause] : cases)
    EXPECT_FAILS(read(npy(text)), "npy-malformed", cause);
}
