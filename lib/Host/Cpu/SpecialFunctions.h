// What libdevice has and libm lacks. The spare bits of `long double` absorb the
// rounding errors.

#ifndef KJIT_LIB_HOST_CPU_SPECIALFUNCTIONS_H
#define KJIT_LIB_HOST_CPU_SPECIALFUNCTIONS_H

namespace kjit::special {

long double erfinv(long double y);
long double erfcinv(long double y);
/// `exp(x * x) * erfc(x)`.
long double erfcx(long double x);
/// The standard normal distribution, and its inverse.
long double normcdf(long double x);
long double normcdfinv(long double p);
long double sinpi(long double x);
long double cospi(long double x);

} // namespace kjit::special

#endif // KJIT_LIB_HOST_CPU_SPECIALFUNCTIONS_H
