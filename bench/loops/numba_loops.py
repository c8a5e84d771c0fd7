"""A few of the loops in Numba. Takes a loop's name, reads its arguments as JSON, and prints its time and answer."""

import json
import math
import sys
import timeit

import numpy as np
from numba import float32 as f32
from numba import njit

# NumPy's error model drops the test for division by zero, which would stop vectorisation.
compiled = njit(fastmath=True, error_model="numpy")


@compiled
def mandelbrot(width, height, limit, out):
    for y in range(height):
        for x in range(width):
            cr = f32(-2) + f32(3 * x) / f32(width)
            ci = f32(-1) + f32(2 * y) / f32(height)
            zr, zi, n = cr, ci, 0
            while n < limit and zr * zr + zi * zi <= f32(4):
                zr, zi = zr * zr - zi * zi + cr, f32(2) * zr * zi + ci
                n += 1
            out[y * width + x] = n


@compiled
def normal_cdf(x):
    k = f32(1) / (f32(1) + f32(0.2316419) * abs(x))
    tail = f32(1.781477937) + k * (f32(-1.821255978) + k * f32(1.330274429))
    poly = k * (f32(0.31938153) + k * (f32(-0.356563782) + k * tail))
    w = f32(1) - f32(0.39894228) * math.exp(f32(-0.5) * x * x) * poly
    return f32(1) - w if x < 0 else w


@compiled
def blackscholes(n, spot, strike, years, rate, vol, out):
    for i in range(n):
        spread = vol * math.sqrt(years[i])
        d1 = (math.log(spot[i] / strike[i]) + (rate + f32(0.5) * vol * vol) * years[i]) / spread
        out[i] = spot[i] * normal_cdf(d1) - strike[i] * math.exp(-rate * years[i]) * normal_cdf(d1 - spread)


@compiled
def nbody(n, x, y, z, mass, out):
    for i in range(n):
        ax = ay = az = f32(0)
        for j in range(n):
            dx, dy, dz = x[j] - x[i], y[j] - y[i], z[j] - z[i]
            r2 = dx * dx + dy * dy + dz * dz + f32(0.01)
            pull = mass[j] / (r2 * math.sqrt(r2))
            ax += dx * pull
            ay += dy * pull
            az += dz * pull
        out[i], out[n + i], out[2 * n + i] = ax, ay, az


@compiled
def haversine(n, from_latitude, from_longitude, to_latitude, to_longitude, out):
    radians = math.pi / 180
    for i in range(n):
        north = math.sin(0.5 * radians * (to_latitude[i] - from_latitude[i]))
        east = math.sin(0.5 * radians * (to_longitude[i] - from_longitude[i]))
        h = north * north + math.cos(radians * from_latitude[i]) * math.cos(radians * to_latitude[i]) * east * east
        out[i] = 2 * 6371 * math.asin(math.sqrt(h))


loop = globals()[sys.argv[1]]
# Indexing by () turns an array without dimensions into a scalar, and leaves other arrays as they are.
args = [np.array(arg["value"], arg["type"])[()] for arg in json.load(sys.stdin)]
loop(*args)
seconds = min(timeit.repeat(lambda: loop(*args), number=1, repeat=9))
json.dump({"seconds": seconds, "answer": args[-1].tolist()}, sys.stdout)
