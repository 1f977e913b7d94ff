// Tiles, products, transforms and gradients of the wrong type. check.sh explains the form.
#include <knap/all.hpp>

using namespace knap;

void with_matrices(const Tile<float>& tile, const Slab<float16>& slab, const Box<const float>& from,
                   const Span<float, 2>& m, const Span<float16, 4>& heads) {
  product(cast<float16>(tile), slab, Tile(from));
  matmul(m, cast<float>(attention(heads, heads, heads)));
#if defined(PRODUCT_OF_TWO_TYPES)  // knap: a product takes a Tile or a Slab, and a Slab of the same
  product(tile, slab);
#elif defined(COPY_TO_CONSTANT_BOX)   // knap: this box is read-only
  copy(tile, from);
#elif defined(MATMUL_OF_TWO_TYPES)    // knap: matmul takes two arrays of one type
  matmul(m, heads);
#elif defined(ATTENTION_OF_MATRICES)  // knap: attention takes arrays of
  attention(m, m, m);
#elif defined(FFT_OF_HALVES)          // knap: a Fourier transform takes float, double
  fft(heads);
#elif defined(REAL_FFT_OF_COMPLEX)    // knap: real_fft takes real numbers
  real_fft(fft(m));
#elif defined(GRADIENT_OF_A_VECTOR)   // knap: a gradient is of a function that returns one float
  grad([](auto x) { return x; }, Vec2f{});
#endif
}
