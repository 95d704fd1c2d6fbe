// Values as text, for `print` and for errors.

#ifndef KJIT_LIB_SEMA_VALUES_MESSAGES_H
#define KJIT_LIB_SEMA_VALUES_MESSAGES_H

#include "Values/Builder.h"

namespace kjit::sema {

enum class TextUse : uint8_t { Print, Error };

/// Appends `str(value)` for each of `values`, with `separator` between them.
void appendValues(Builder &b, Message &message, const Values &values,
                  std::string_view separator, TextUse use);

/// Runs `use` on `value` with each optional in it replaced by `None` or by what
/// it holds, on a path for each combination.
void forEachPresence(Builder &b, const Value &value,
                     llvm::function_ref<void(const Value &)> use);

/// `name(arguments...)`, for the name of an exception class.
Value makeException(Builder &b, std::string name, const Arguments &arguments);

/// The message of an exception with these arguments.
Message errorMessage(Builder &b, const Values &arguments);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_VALUES_MESSAGES_H
