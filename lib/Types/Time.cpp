#include "kjit/Types/Time.h"

#include "kjit/Support/Text.h"
#include "kjit/Types/Arithmetic.h"

#include "llvm/ADT/StringExtras.h"

#include <chrono>

using namespace kjit;
using enum TimeUnit;
namespace chrono = std::chrono;

static constexpr int epochYear = 1970;
/// The calendar repeats after so many years, and days.
static constexpr int eraYears = 400;
static constexpr int eraDays = 146097;

/// Of a week or a finer unit, in attoseconds.
static WideInt lengthOf(TimeUnit unit) {
  constexpr std::array steps{7, 24, 60, 60, 1000, 1000, 1000, 1000, 1000, 1000};
  WideInt length = 1;
  for (size_t step = size_t(unit) - size_t(Weeks); step < steps.size(); ++step)
    length *= steps[step];
  return length;
}

std::optional<int64_t> kjit::unitRatio(TimeUnit coarse, TimeUnit fine) {
  if (coarse == fine || coarse == Generic)
    return 1;
  if (coarse == Years && fine == Months)
    return 12;
  if (coarse > fine || isCalendarUnit(coarse))
    return std::nullopt;
  WideInt ratio = lengthOf(coarse) / lengthOf(fine);
  return ratio <= INT64_MAX ? std::optional(int64_t(ratio)) : std::nullopt;
}

static std::string padded(WideInt value, size_t width) {
  std::string digits = std::to_string(uint64_t(value < 0 ? -value : value));
  width -= value < 0;
  return (value < 0 ? "-" : "") +
         std::string(width - std::min(width, digits.size()), '0') + digits;
}

static std::string formatDatetime(WideInt count, TimeUnit unit) {
  if (unit == Years)
    return padded(epochYear + count, 4);
  if (unit == Months) {
    WideInt years = floorDivide(count, 12);
    return padded(epochYear + years, 4) + "-" +
           padded(count - years * 12 + 1, 2);
  }
  WideInt perDay = unit == Weeks ? 1 : lengthOf(Days) / lengthOf(unit);
  WideInt days = unit == Weeks ? count * 7 : floorDivide(count, perDay);
  WideInt eras = floorDivide(days, eraDays);
  chrono::year_month_day date(
      chrono::sys_days(chrono::days(int(days - eras * eraDays))));
  std::string text = concat(padded(eras * eraYears + int(date.year()), 4), "-",
                            padded(unsigned(date.month()), 2), "-",
                            padded(unsigned(date.day()), 2));
  if (unit <= Days)
    return text;
  WideInt rest = (count - days * perDay) * lengthOf(unit);
  for (TimeUnit field = Hours; field <= unit;
       field = TimeUnit(size_t(field) + 1)) {
    text += field == Hours          ? "T"
            : field <= Seconds      ? ":"
            : field == Milliseconds ? "."
                                    : "";
    text += padded(rest / lengthOf(field), field <= Seconds ? 2 : 3);
    rest %= lengthOf(field);
  }
  return text;
}

std::string kjit::formatTime(const Scalar &time) {
  constexpr std::array words{"generic time units",
                             "years",
                             "months",
                             "weeks",
                             "days",
                             "hours",
                             "minutes",
                             "seconds",
                             "milliseconds",
                             "microseconds",
                             "nanoseconds",
                             "picoseconds",
                             "femtoseconds",
                             "attoseconds"};
  TimeUnit unit = time.type().unit;
  if (time.asSigned() == notATime)
    return "NaT";
  if (time.type().isDatetime() && unit != Generic)
    return formatDatetime(time.asSigned(), unit);
  return concat(time.asSigned(), " ", words[size_t(unit)]);
}

namespace {
/// A point in time, with the finest unit that its text named.
struct Moment {
  chrono::year_month_day date{};
  WideInt attoseconds = 0;
  TimeUnit unit = Years;

  WideInt countIn(TimeUnit wanted) const {
    int years = int(date.year()) - epochYear;
    if (isCalendarUnit(wanted))
      return wanted == Years ? years
                             : years * 12 + int(unsigned(date.month())) - 1;
    WideInt days = chrono::sys_days(date).time_since_epoch().count();
    return floorDivide(days * lengthOf(Days) + attoseconds, lengthOf(wanted));
  }
};
} // namespace

static std::optional<Moment> parseMoment(llvm::StringRef text) {
  Moment moment;
  auto read = [&](llvm::StringRef mark, size_t width, TimeUnit unit,
                  unsigned &value) {
    if (!text.starts_with(mark) || text.size() < mark.size() + width ||
        text.substr(mark.size(), width).getAsInteger(10, value))
      return false;
    text = text.drop_front(mark.size() + width);
    moment.unit = unit;
    return true;
  };
  unsigned year = 0, month = 1, day = 1, hour = 0, minute = 0, second = 0;
  if (!read("", 4, Years, year))
    return std::nullopt;
  if (read("-", 2, Months, month) && read("-", 2, Days, day) &&
      (read("T", 2, Hours, hour) || read(" ", 2, Hours, hour)) &&
      read(":", 2, Minutes, minute) && read(":", 2, Seconds, second) &&
      text.consume_front(".")) {
    WideInt place = lengthOf(Seconds);
    for (unsigned index = 0, digit = 0;
         place > 1 &&
         read("", 1, TimeUnit(size_t(Milliseconds) + index / 3), digit);
         ++index) {
      place /= 10;
      moment.attoseconds += digit * place;
    }
  }
  moment.date = {chrono::year(int(year)), chrono::month(month),
                 chrono::day(day)};
  moment.attoseconds +=
      ((hour * 60 + minute) * 60 + second) * lengthOf(Seconds);
  if (!text.empty() || !moment.date.ok() || hour > 23 || minute > 59 ||
      second > 59)
    return std::nullopt;
  return moment;
}

std::optional<Scalar> kjit::parseTime(std::string_view text, ScalarType type) {
  llvm::StringRef given(text);
  if (given.equals_insensitive("NaT"))
    return Scalar::ofInteger(type, notATime);
  if (int64_t count = 0; type.isTimedelta())
    return given.getAsInteger(10, count)
               ? std::nullopt
               : std::optional(Scalar::ofInteger(type, count));
  std::optional<Moment> moment = parseMoment(given);
  if (!moment)
    return std::nullopt;
  TimeUnit unit = type.unit == Generic ? moment->unit : type.unit;
  WideInt count = moment->countIn(unit);
  if (count <= notATime || count > INT64_MAX)
    return std::nullopt;
  return Scalar::ofInteger(type.withUnit(unit), int64_t(count));
}
