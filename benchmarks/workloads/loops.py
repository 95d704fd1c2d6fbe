"""Workloads without barriers, as Numba's users write them for the CPU."""

import math

from numba import float32, njit, prange


@njit(parallel=True)
def saxpy(a, x, y, out):
    for i in prange(out.size):
        out[i] = a * x[i] + y[i]


@njit(parallel=True)
def heat3d(u, c, out):
    ni, nj, nk = u.shape
    for i in prange(1, ni - 1):
        for j in range(1, nj - 1):
            for k in range(1, nk - 1):
                around = u[i - 1, j, k] + u[i + 1, j, k] + u[i, j - 1, k] + u[i, j + 1, k]
                out[i, j, k] = u[i, j, k] + c * (around + u[i, j, k - 1] + u[i, j, k + 1])


@njit
def normal_cdf(d):
    return 0.5 * math.erfc(-d / math.sqrt(2.0))


@njit(parallel=True)
def black_scholes(spot, strike, years, rate, vol, call):
    for i in prange(call.size):
        spread = vol * math.sqrt(years[i])
        d1 = (math.log(spot[i] / strike[i]) + (rate + 0.5 * vol**2) * years[i]) / spread
        discount = math.exp(-rate * years[i])
        call[i] = spot[i] * normal_cdf(d1) - strike[i] * discount * normal_cdf(d1 - spread)


@njit(parallel=True)
def mandelbrot(step, limit, image):
    for y in prange(image.shape[0]):
        for x in range(image.shape[1]):
            c = complex(-2.0 + x * step, -1.25 + y * step)
            z = 0j
            n = 0
            while n < limit and z.real * z.real + z.imag * z.imag <= 4.0:
                z = z * z + c
                n += 1
            image[y, x] = n


@njit(parallel=True)
def convolve(x, taps, out):
    for i in prange(out.size):
        acc = float32(0)
        for k in range(taps.size):
            acc += x[i + k] * taps[taps.size - 1 - k]
        out[i] = acc
