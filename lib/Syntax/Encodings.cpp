#include "Encodings.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace kjit;

namespace {
struct Encoding {
  const char *iconvName;
  /// Without hyphens and underscores, on which Python and `iconv` disagree.
  llvm::StringLiteral pythonNames;
};
} // namespace

/// Only those that leave ASCII as it is. Another would change the program: the
/// C library's Shift JIS, unlike Python's, turns the backslash into a yen sign.
static constexpr Encoding encodings[] = {
    {"ASCII", "ascii cp367 csascii ibm367 iso646us isoir6 us usascii"},
    {"BIG5", "big5"},
    {"BIG5HKSCS", "big5hkscs"},
    {"CP437", "cp437 437 cspc8codepage437 ibm437"},
    {"CP737", "cp737"},
    {"CP775", "cp775 cspc775baltic ibm775"},
    {"CP850", "cp850 850 cspc850multilingual ibm850"},
    {"CP852", "cp852 852 cspcp852 ibm852"},
    {"CP855", "cp855 855 csibm855 ibm855"},
    {"CP856", "cp856"},
    {"CP857", "cp857 857 csibm857 ibm857"},
    {"CP858", "cp858 858 ibm858"},
    {"CP860", "cp860 860 csibm860 ibm860"},
    {"CP861", "cp861 861 ibm861"},
    {"CP862", "cp862 862 cspc862latinhebrew ibm862"},
    {"CP863", "cp863 863 csibm863 ibm863"},
    {"CP865", "cp865 865 csibm865 ibm865"},
    {"CP866", "cp866 866 csibm866 ibm866"},
    {"CP869", "cp869 869 cpgr csibm869 ibm869"},
    {"CP874", "cp874"},
    {"CP932", "cp932 ms932"},
    {"CP949", "cp949 uhc"},
    {"CP950", "cp950"},
    {"CP1125", "cp1125 ruscii"},
    {"CP1250", "cp1250 windows1250"},
    {"CP1251", "cp1251 windows1251"},
    {"CP1252", "cp1252 windows1252"},
    {"CP1253", "cp1253 windows1253"},
    {"CP1254", "cp1254 windows1254"},
    {"CP1255", "cp1255 windows1255"},
    {"CP1256", "cp1256 windows1256"},
    {"CP1257", "cp1257 windows1257"},
    {"CP1258", "cp1258 windows1258"},
    {"EUC-JISX0213", "eucjisx0213"},
    {"EUC-JP", "eucjp ujis"},
    {"EUC-KR", "euckr"},
    {"GB2312", "gb2312 euccn"},
    {"GB18030", "gb18030"},
    {"GBK", "gbk cp936 ms936"},
    {"HP-ROMAN8", "hproman8 roman8 r8"},
    {"ISO2022JP", "iso2022jp csiso2022jp"},
    {"ISO2022JP2", "iso2022jp2"},
    {"ISO-2022-JP-3", "iso2022jp3"},
    {"ISO2022KR", "iso2022kr csiso2022kr"},
    {"ISO8859-1", "iso88591 latin1 cp819 csisolatin1 ibm819 isoir100 l1 latin"},
    {"ISO8859-2", "iso88592 csisolatin2 isoir101 l2 latin2"},
    {"ISO8859-3", "iso88593 csisolatin3 isoir109 l3 latin3"},
    {"ISO8859-4", "iso88594 csisolatin4 isoir110 l4 latin4"},
    {"ISO8859-5", "iso88595 csisolatincyrillic cyrillic isoir144"},
    {"ISO8859-6", "iso88596 arabic asmo708 csisolatinarabic ecma114 isoir127"},
    {"ISO8859-7", "iso88597 csisolatingreek ecma118 greek greek8 isoir126"},
    {"ISO8859-8", "iso88598 csisolatinhebrew hebrew isoir138"},
    {"ISO8859-9", "iso88599 csisolatin5 isoir148 l5 latin5"},
    {"ISO8859-10", "iso885910 csisolatin6 isoir157 l6 latin6"},
    {"ISO8859-11", "iso885911"},
    {"ISO8859-13", "iso885913 l7 latin7"},
    {"ISO8859-14", "iso885914 isoceltic isoir199 l8 latin8"},
    {"ISO8859-15", "iso885915 latin9"},
    {"ISO8859-16", "iso885916 isoir226 l10 latin10"},
    {"KOI8-R", "koi8r cskoi8r"},
    {"KOI8-T", "koi8t"},
    {"KOI8-U", "koi8u"},
    {"RK1048", "kz1048 rk1048 strk10482002"},
    {"MAC-CYRILLIC", "maccyrillic"},
    {"MACINTOSH", "macroman macintosh"},
    {"PT154", "ptcp154 pt154"},
    {"TIS-620", "tis620 isoir166"},
    {"UTF-8", "utf8"},
};

const char *ast::findIconvName(std::string_view name) {
  std::string bare = llvm::StringRef(name).lower();
  std::erase_if(bare, [](char c) { return c == '-' || c == '_'; });
  for (const Encoding &encoding : encodings)
    if (llvm::is_contained(llvm::split(encoding.pythonNames, ' '), bare))
      return encoding.iconvName;
  return nullptr;
}
