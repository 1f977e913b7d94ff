#include "fourier_work.hpp"

#include <fmt/format.h>

#include <numeric>

namespace knap::bench {

int64_t FourierCase::points() const {
  return std::accumulate(lengths.begin(), lengths.end(), int64_t{1}, std::multiplies());
}

std::string FourierCase::name() const {
  constexpr std::array kinds{"c2c", "r2c", "c2r", "c2c"};
  return fmt::format("fft_{}_{}_{}_{}_by_{}", family, kinds[static_cast<size_t>(kind)],
                     is_double ? "f64" : "f32", fmt::join(lengths, "x"), batch);
}

std::vector<FourierCase> fourier_cases(int64_t elements) {
  using enum FourierCase::Kind;
  using Shapes = std::vector<std::vector<int>>;
  std::vector<FourierCase> cases;
  const auto add = [&](const std::string& family, FourierCase::Kind kind, bool is_double,
                       const Shapes& shapes) {
    for (const std::vector<int>& lengths : shapes) {
      FourierCase each{family, kind, is_double, 1, lengths};
      each.batch = std::max<int64_t>(elements / each.points(), 1);
      cases.push_back(each);
    }
  };
  for (const bool is_double : {false, true}) {
    add("pow2", complex, is_double,
        {{8},          {32},         {128},        {256},           {1024},         {2048},
         {4096},       {8192},       {16384},      {32768},         {1 << 16},      {1 << 18},
         {1 << 20},    {1 << 22},    {1 << 24},    {64, 64},        {512, 512},     {1024, 1024},
         {2048, 2048}, {4096, 4096}, {32, 32, 32}, {128, 128, 128}, {256, 256, 256}});
    for (const FourierCase::Kind kind : {real, inverse_real})
      add("pow2", kind, is_double,
          {{64},
           {1024},
           {8192},
           {1 << 16},
           {1 << 22},
           {1024, 1024},
           {4096, 4096},
           {256, 256, 256}});
    add("smooth", complex, is_double,
        {{15},
         {100},
         {243},
         {343},
         {1000},
         {1331},
         {2197},
         {3000},
         {5005},
         {10'000},
         {44'100},
         {1'000'000},
         {1080, 1920},
         {100, 100, 100}});
    add("smooth", real, is_double, {{375}, {1000}, {48'000}, {1080, 1920}});
    add("prime", complex, is_double,
        {{17}, {31}, {61}, {127}, {257}, {1009}, {4099}, {10'007}, {65'537}, {1'000'003}});
    add("convolve", convolution, is_double, {{256}, {1000}, {1024}, {4096}, {8192}});
  }
  // These are too small to fill a device.
  for (const std::vector<int>& lengths : Shapes{{1024}, {1 << 16}, {256, 256}})
    cases.push_back({"small", complex, false, 1, lengths});
  return cases;
}

}  // namespace knap::bench
