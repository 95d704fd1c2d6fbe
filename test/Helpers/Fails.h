#ifndef KJIT_TEST_TARGET_FAILS_H
#define KJIT_TEST_TARGET_FAILS_H

#include "kjit/Support/Diagnostics.h"

#include <gmock/gmock.h>

/// Matches a function that throws the diagnostic `name`, with `text` in it.
inline auto fails(const std::string &name, const std::string &text) {
  return testing::ThrowsMessage<kjit::Error>(testing::AllOf(
      testing::HasSubstr("[" + name + "]"), testing::HasSubstr(text)));
}

#define EXPECT_FAILS(expression, name, text)                                   \
  EXPECT_THAT([&] { (void)(expression); }, fails(name, text))

#endif // KJIT_TEST_TARGET_FAILS_H
