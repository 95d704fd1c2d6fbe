"""The Gregorian calendar, in days and months since January 1970.

Years here start in March, so that a leap day is the last of its year. The
months from March on then have 153 days in every five.
"""

from numba import cuda

ERA_DAYS = 146097
ERA_YEARS = 400
# From March of the year 0 to January 1970.
EPOCH_DAYS = 719468
EPOCH_MONTHS = 1970 * 12 - 2


@cuda.jit(device=True)
def days_before_year(year):
    return year * 365 + year // 4 - year // 100 + year // 400


@cuda.jit(device=True)
def first_day_of_month(months):
    year, month = divmod(months + EPOCH_MONTHS, 12)
    return days_before_year(year) + (153 * month + 2) // 5 - EPOCH_DAYS


@cuda.jit(device=True)
def month_of_day(days):
    era, day = divmod(days + EPOCH_DAYS, ERA_DAYS)
    # No year is longer, so this is at most two years short.
    year = day // 366
    year += days_before_year(year + 1) <= day
    year += days_before_year(year + 1) <= day
    month = (5 * (day - days_before_year(year)) + 2) // 153
    return (era * ERA_YEARS + year) * 12 + month - EPOCH_MONTHS
