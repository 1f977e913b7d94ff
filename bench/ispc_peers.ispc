// The compute kernels in ISPC. Each function does the part from `first` to `end`, and the file is
// built once for each instruction set and gang size, which GANG names.
#define PASTE(a, b) a##_##b
#define WITH_GANG(name, gang) PASTE(name, gang)
#define EXPORT(name) export void WITH_GANG(ispc_##name, GANG)

EXPORT(mandelbrot)(uniform float left, uniform float top, uniform float scale, uniform int most,
                   uniform int steps[], uniform int side, uniform int first, uniform int end) {
  for (uniform int row = first; row < end; ++row) {
    foreach (col = 0 ... side) {
      const float cx = col * scale + left, cy = row * scale + top;
      float x = 0, y = 0;
      int n = 0;
      for (; n < most && x * x + y * y <= 4; ++n) {
        const float next_x = x * x - y * y + cx;
        unmasked {
          y = 2 * x * y + cy;
          x = next_x;
        }
      }
      steps[row * side + col] = n;
    }
  }
}

EXPORT(nbody)(const uniform float bodies[], uniform int count, uniform float softening,
              uniform float pulls[], uniform int first, uniform int end) {
  foreach (i = first ... end) {

    const float x = bodies[4 * i], y = bodies[4 * i + 1], z = bodies[4 * i + 2];
    float ax = 0, ay = 0, az = 0;
#pragma unroll 4
    for (uniform int j = 0; j < count; ++j) {
      const float dx = bodies[4 * j] - x, dy = bodies[4 * j + 1] - y, dz = bodies[4 * j + 2] - z;
      const float inverse = rsqrt(softening + dx * dx + dy * dy + dz * dz);
      const float pull = bodies[4 * j + 3] * inverse * (inverse * inverse);
      ax += dx * pull;
      ay += dy * pull;
      az += dz * pull;
    }
    pulls[3 * i] = ax;
    pulls[3 * i + 1] = ay;
    pulls[3 * i + 2] = az;
  }
}

// ISPC has no erfc. This is formula 7.1.26 of Abramowitz and Stegun, whose absolute error is 1.5e-7.
static inline float erfc(float x) {
  const float t = 1 / (1 + 0.3275911f * abs(x));
  const float tail = t * exp(-x * x) *
      (0.254829592f + t * (-0.284496736f + t * (1.421413741f + t * (-1.453152027f + t * 1.061405429f))));
  return select(x < 0, 2 - tail, tail);
}

EXPORT(black_scholes)(uniform float interest, uniform float volatility, const uniform float spots[],
                      const uniform float strikes[], const uniform float years[],
                      uniform float calls[], uniform float puts[], uniform int first,
                      uniform int end) {
  foreach (i = first ... end) {
    const float spot = spots[i], strike = strikes[i], spread = volatility * sqrt(years[i]);
    const float d1 = (log(spot / strike) + (interest + 0.5f * volatility * volatility) * years[i]) / spread;
    const float discounted = strike * exp(-interest * years[i]);
    const float price = 0.5f * (spot * erfc(-0.70710678f * d1) - discounted * erfc(-0.70710678f * (d1 - spread)));
    calls[i] = price;
    puts[i] = price + discounted - spot;
  }
}
