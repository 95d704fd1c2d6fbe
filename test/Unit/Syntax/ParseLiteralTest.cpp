#include "Helpers/Fails.h"

#include "kjit/Syntax/ParseLiteral.h"

using namespace kjit;

TEST(ParseLiteral, ReadsContainers) {
  PlainValue dict = parseLiteral("{'a\\n': [(-1, None), True]}");
  ASSERT_EQ(dict.kind, PlainValue::Kind::Dict);
  ASSERT_EQ(dict.items.size(), 2U);
  EXPECT_EQ(dict.items[0].text, "a\n");
  const PlainValue &list = dict.items[1];
  EXPECT_EQ(list.text, "[(-1, None), True]");
  EXPECT_EQ(list.items.at(0).items.at(0).integer(), -1);
  EXPECT_EQ(list.items.at(0).items.at(1).kind, PlainValue::Kind::None);
  EXPECT_EQ(list.items.at(1).number, Scalar::ofBool(true));
}

TEST(ParseLiteral, ComputesNothing) {
  for (const char *text :
       {"1 + 2", "2j + 1j", "--1", "-True", "x", "f(1)", "{**{}}", "b''"})
    EXPECT_FAILS(parseLiteral(text), "not-a-literal", "expected a literal");
}
