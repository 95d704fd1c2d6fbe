// NumPy's datetime64 and timedelta64: their units, and their text.

#ifndef KJIT_TYPES_TIME_H
#define KJIT_TYPES_TIME_H

#include "kjit/Types/Scalar.h"

namespace kjit {

/// The count that stands for "not a time".
inline constexpr int64_t notATime = INT64_MIN;

/// Years and months, which are no whole number of days.
constexpr bool isCalendarUnit(TimeUnit unit) {
  return unit == TimeUnit::Years || unit == TimeUnit::Months;
}

/// How many of `fine` make one of `coarse`, if that is fixed and fits int64.
std::optional<int64_t> unitRatio(TimeUnit coarse, TimeUnit fine);

/// As NumPy prints it: "2005-02-25T03:30", "3 days", "NaT".
std::string formatTime(const Scalar &time);

/// Reads "NaT", a timedelta's count, or a datetime in ISO 8601 without a zone.
/// A generic `type` takes its unit from the text.
KJIT_EXPORT std::optional<Scalar> parseTime(std::string_view text,
                                            ScalarType type);

} // namespace kjit

#endif // KJIT_TYPES_TIME_H
