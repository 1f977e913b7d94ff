// With no case chosen, this compiles. With one, the compiler's error has the text beside it.
#include <knap/knap.hpp>

using namespace knap;

struct Undeclared {
  int member;
};

void in_a_kernel(Var<int>& i, const Var<uint32_t>& u, const Var<float>& f, View<const float> in,
                 View<float, 2> m) {
  i = cast<int>(in[u] + m(i, i) + f);
#if defined(CASE_SIGNED_MEETS_UNSIGNED)  // would make this signed Var unsigned
  i + u;
#elif defined(CASE_SIGNED_COMPARED_WITH_SIZE)  // would make this signed Var unsigned
  in.size() < size_t{3};
#elif defined(CASE_INTEGER_MEETS_DOUBLE)       // an integer Var with a host double
  i * 0.5;
#elif defined(CASE_FLOAT_ASSIGNED_TO_INTEGER)  // a float does not become an integer
  i = f;
#elif defined(CASE_FLOAT_ADDED_TO_INTEGER)     // a float does not become an integer
  i += f;
#elif defined(CASE_FLOAT_AS_INDEX)             // an index is an integer
  in[f];
#elif defined(CASE_CPP_IF)                     // Var<bool>.* to .*bool
  if (i > 0) i = 0;
#elif defined(CASE_WRITE_TO_CONST_VIEW)        // (const knap::Var<|no viable overloaded '=')
  in[0] = f;
#elif defined(CASE_WRONG_RANK)                 // index this view as m.row, col.
  m[0];
#elif defined(CASE_WHILE_WITHOUT_LAMBDA)       // takes its condition as a lambda
  while_(i > 0, [] {});
#elif defined(CASE_RETURN_FROM_BRANCH)         // leaves only the branch's lambda
  if_(i > 0, [&] { return i; });
#elif defined(CASE_UNDECLARED_STRUCT)          // KNAP_STRUCT
  Var<Undeclared> value;
#endif
}

void on_the_host(const Device& dev, const Buffer<float>& x) {
  const Kernel kernel{"kernel", [](Var<int>, View<float>) {}};
  dev.launch(kernel, Items{1}, 1, x);
#if defined(CASE_TOO_FEW_ARGUMENTS)  // one argument for each
  dev.launch(kernel, Items{1}, x);
#elif defined(CASE_WRONG_ELEMENT_TYPE)      // same element type and rank
  dev.launch(kernel, Items{1}, 1, dev.alloc<double>(1));
#elif defined(CASE_CONST_SPAN_WRITTEN)      // not const if the View is not
  dev.launch(kernel, Items{1}, 1, Span<const float>(x));
#elif defined(CASE_FLOAT_FOR_INTEGER)       // a float does not become an integer
  dev.launch(kernel, Items{1}, 1.5, x);
#elif defined(CASE_HOST_TYPE_AS_PARAMETER)  // parameter is a Var<T>, a View<T>
  Kernel plain{"plain", [](float) {}};
#elif defined(CASE_AUTO_PARAMETER)          // such as View<float>, not auto
  Kernel generic{"generic", [](auto) {}};
#elif defined(CASE_COPIED_BUFFER)           // deleted
  Buffer<float> copy = x;
#endif
}
