// Mistakes inside a kernel. check.sh explains the form.
#include <algorithm>
#include <cassert>
#include <cmath>
#include <cstdio>
#include <iostream>
#include <knap/all.hpp>
#include <vector>

using namespace knap;

struct Undeclared {
  int member;
};

void in_a_kernel(Var<int>& i, const Var<uint32_t>& u, Var<float>& f, View<const float> in,
                 View<float, 2> m, const std::vector<float>& table) {
  // These look like mistakes, and work.
  using std::max, std::pow, std::sin;
  f = sin(f) + pow(f, 2) + max(f, f) + max(f, 0.0F) + in[u] + m(i, i);
  if_(table.empty() || (i < table.size() && i != u), [&] { f = 0; });
#if defined(CPP_IF)  // knap: .*write if_
  if (i > 0) i = 0;
#elif defined(CPP_WHILE)              // knap: .*write if_, while_
  while (f < 4 && i > 0) f *= 2;
#elif defined(CPP_FOR)                // knap: .*range
  for (int k = 0; k < in.size(); ++k) f += in[k];
#elif defined(CPP_CONDITIONAL)        // knap: .*select
  f = f > 0 ? f : f * 2;
#elif defined(CPP_IF_NOT)             // knap: .*write if_
  if (!i) i = 1;
#elif defined(CPP_ASSERT)             // knap: .*write if_
  assert(i >= 0);
#elif defined(STD_SIN)                // knap: drop the std::, and write sin
  f = std::sin(f);
#elif defined(STD_POW)                // knap: drop the std::, and write pow
  f = std::pow(2.0F, f);
#elif defined(STD_ABS)                // knap: drop the std::, and write abs
  i = std::abs(i);
#elif defined(STD_MAX)                // knap: .*drop the std:: of min, max
  f = std::max(f, in[0]);
#elif defined(STD_MIN_WITH_NUMBER)    // knap: drop the std::, and write min
  f = std::min(f, 1.0F);
#elif defined(STD_CLAMP)              // knap: drop the std::, and write clamp
  f = std::clamp(f, 0.0F, 1.0F);
#elif defined(STD_ISNAN)              // knap: drop the std::, and write isnan
  if_(std::isnan(f), [] {});
#elif defined(C_SQRTF)                // knap: drop the f, and write sqrt
  f = sqrtf(f);
#elif defined(C_FMINF)                // knap: drop the f, and write fmin
  f = fminf(f, 1.0F);
#elif defined(HOST_TABLE)             // knap: .*upload the container|no viable overloaded operator
  f = table[i];
#elif defined(STREAMED)               // knap: .*write print
  std::cout << f << '\n';
#elif defined(PRINTF)                 // knap: .*write print
  printf("%f", f);
#elif defined(STD_PRINTF)             // knap: .*write print
  std::printf("%d %f", 1, f);
#elif defined(PRINTED_VIEW)           // knap: print takes values
  print("{}", in);
#elif defined(HOST_ACCUMULATOR)       // knap: .*declare it as a Var
  float total = 0;
  total += in[i];
#elif defined(STATIC_CAST)            // knap: .*write cast<T>
  i = static_cast<int>(f);
#elif defined(C_CAST)                 // knap: .*write cast<T>
  f = (float)i;
#elif defined(SIGNED_MEETS_UNSIGNED)  // knap: C.. would make this signed Var unsigned
  i + u;
#elif defined(INDEX_PLUS_SIZE)        // knap: C.. would make this signed Var unsigned
  i % table.size();
#elif defined(INTEGER_MEETS_DOUBLE)   // knap: an integer Var with a host double
  i * 0.5;
#elif defined(FLOAT_ASSIGNED_TO_INTEGER)  // knap: a float does not become an integer
  i = f;
#elif defined(FLOAT_ADDED_TO_INTEGER)     // knap: a float does not become an integer
  i += f;
#elif defined(FLOAT_AS_INDEX)             // knap: an index is an integer
  in[f];
#elif defined(FLOAT_REMAINDER)            // knap: this operator takes integers
  f % 2.0F;
#elif defined(FLOAT_RANGE)                // knap: range takes integers
  for (auto x : range(f)) f += x;
#elif defined(ROOT_OF_INTEGER)            // knap: this function takes a float
  sqrt(i);
#elif defined(BITS_OF_OTHER_SIZE)         // knap: bit_cast needs types of the same size
  bit_cast<int64_t>(f);
#elif defined(WRITE_TO_CONST_VIEW)        // knap: this Var is read-only
  in[0] = f;
#elif defined(ADD_TO_CONST_VIEW)          // knap: this Var is read-only
  in[0] += f;
#elif defined(ATOMIC_ON_CONST_VIEW)       // knap: this Var is read-only
  atomic_add(in[0], f);
#elif defined(ATOMIC_ON_ADDRESS)          // knap: drop the &
  atomic_add(&m(0, 0), f);
#elif defined(ATOMIC_ON_BYTE)             // knap: atomics take 32- and 64-bit numbers
  atomic_add(Shared<uint8_t>(4)[0], 1);
#elif defined(ONE_INDEX_FOR_TWO)          // knap: index this view as m.row, col.
  m[0];
#elif defined(TWO_INDICES_FOR_ONE)        // knap: a view takes one index for each
  in(i, i);
#elif defined(SHARED_OF_RUN_TIME_SIZE)    // knap: this number must be known during tracing
  const Shared<float> tile(in.size());
#elif defined(WHILE_WITHOUT_LAMBDA)       // knap: while_ takes its condition as a lambda
  while_(i > 0, [] {});
#elif defined(IF_WITHOUT_LAMBDA)          // knap: a branch takes its body as a lambda
  if_(i > 0, i = 0);
#elif defined(ELSE_IF_WITHOUT_LAMBDA)     // knap: else_if_ takes its condition as a lambda
  if_(i > 0, [] {}).else_if_(i < 0, [] {});
#elif defined(RETURN_FROM_BRANCH)         // knap: a C.. return leaves only the branch's lambda
  if_(i > 0, [&] { return i; });
#elif defined(ARMS_OF_TWO_TYPES)          // knap: the arms of select have different types
  select(i > 0, f, Var<Vec2f>());
#elif defined(UNDECLARED_STRUCT)          // knap: .*KNAP_STRUCT
  Var<Undeclared> value;
#endif
}
