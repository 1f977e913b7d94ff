// Mistakes in launches and array calls. check.sh explains the form.
#include <iostream>
#include <knap/all.hpp>
#include <string>
#include <vector>

using namespace knap;

void on_the_host(const Device& dev, const Buffer<float>& x, std::vector<float>& host) {
  const Kernel kernel{"kernel", [](Var<int>, View<float>) {}};
  dev.launch(kernel, Items{host.size()}, 1, x);
  // These look like mistakes, and work.
  std::cout << x << filter(x, dev.zeros<bool>(x.size())) << reduce(x, 0.0F, std::plus<float>{});
#if defined(TOO_FEW_ARGUMENTS)  // knap: a launch takes one argument for each
  dev.launch(kernel, Items{1}, x);
#elif defined(WRONG_ELEMENT_TYPE)         // knap: .*same element type and rank
  dev.launch(kernel, Items{1}, 1, dev.alloc<double>(1));
#elif defined(CONST_SPAN_WRITTEN)         // knap: .*not const if the View is not
  dev.launch(kernel, Items{1}, 1, Span<const float>(x));
#elif defined(VECTOR_AS_ARGUMENT)         // knap: .*dev.upload
  dev.launch(kernel, Items{1}, 1, host);
#elif defined(POINTER_AS_ARGUMENT)        // knap: .*dev.upload
  dev.launch(kernel, Items{1}, 1, host.data());
#elif defined(LAZY_AS_ARGUMENT)           // knap: .*evaluate.a. for a lazy array
  dev.launch(kernel, Items{1}, 1, reverse(x));
#elif defined(BUFFER_FOR_VALUE)           // knap: this argument does not convert
  dev.launch(kernel, Items{1}, x, x);
#elif defined(FLOAT_FOR_INTEGER)          // knap: a float does not become an integer
  dev.launch(kernel, Items{1}, 1.5, x);
#elif defined(NUMBER_AS_SHAPE)            // knap: .*write Items
  dev.launch(kernel, x.size(), 1, x);
#elif defined(LAMBDA_LAUNCHED)            // knap: launch takes a Kernel
  dev.launch([](View<float>) {}, Items{1}, x);
#elif defined(KERNEL_WITHOUT_NAME)        // knap: a kernel needs a name
  const Kernel nameless{[](View<float>) {}};
#elif defined(KERNEL_WITH_RESULT)         // knap: a kernel returns nothing
  const Kernel first{"first", [](View<float> v) { return v[0]; }};
#elif defined(INT_PARAMETER)              // knap: .*write Var<int>
  dev.launch(Kernel{"plain", [](int, View<float>) {}}, Items{1}, 1, x);
#elif defined(POINTER_PARAMETER)          // knap: .*write View<float> for a pointer
  dev.launch(Kernel{"plain", [](float*) {}}, Items{1}, x);
#elif defined(BUFFER_PARAMETER)           // knap: .*write View<float> for .* a Buffer
  const Kernel plain{"plain", [](Buffer<float>&) {}};
#elif defined(AUTO_PARAMETER)             // knap: .*such as View<float>, not auto
  const Kernel generic{"generic", [](auto) {}};
#elif defined(FLOAT_LAMBDA)               // knap: .*the type auto
  transform(x, [](float v) { return v * 2; });
#elif defined(FLOAT_PREDICATE)            // knap: .*the type auto
  filter(x, [](float v) { return v > 0; });
#elif defined(FLOAT_TEST)                 // knap: .*the type auto
  count_if(x, [](float v) { return v > 0; });
#elif defined(FLOAT_OPERATOR)             // knap: .*the type auto
  reduce(x, 0.0F, [](float a, float b) { return a + b; });
#elif defined(FLOAT_ORDER)                // knap: .*the type auto
  sort(x, [](float a, float b) { return a > b; });
#elif defined(INT_GENERATOR)              // knap: .*the type auto
  generate(dev, 4, [](int i) { return i; });
#elif defined(TOO_FEW_LAMBDA_PARAMETERS)  // knap: .*one Var for each array
  transform(x, x, [](auto v) { return v; });
#elif defined(LAMBDA_WITHOUT_RESULT)      // knap: this lambda must return a value
  transform(x, [](auto& v) { v *= 2; });
#elif defined(CONDITIONAL_IN_LAMBDA)      // knap: .*select
  transform(x, [](auto v) { return v > 0 ? v : -v; });
#elif defined(ELEMENT_STREAMED)           // knap: .*read.i.
  std::cout << x[0];
#elif defined(LOOP_OVER_BUFFER)           // knap: .*loop over its download
  for (const float each : x) host.push_back(each);
#elif defined(LOOP_OVER_LAZY)             // knap: .*loop over its download
  for (const float each : reverse(x)) host.push_back(each);
#elif defined(POINTER_OF_BUFFER)          // knap: device memory has no host pointer
  x.data();
#elif defined(LAZY_INDEXED)               // knap: a lazy array holds no elements
  reverse(x)[0];
#elif defined(LAZY_AS_BUFFER)             // knap: .*write evaluate
  const Buffer<float> y = reverse(x);
#elif defined(SIZE_OF_FILTER)             // knap: .*use count_if
  filter(x, x).size();
#elif defined(BUFFER_FROM_SIZE)           // knap: .*dev.alloc<T>
  const Buffer<float> y(100);
#elif defined(ALLOCATION_WITHOUT_TYPE)    // knap: give the element type
  dev.alloc(100);
#elif defined(UPLOAD_OF_POINTER)          // knap: upload takes a range
  dev.upload(host.data(), host.size());
#elif defined(UPLOAD_OF_OTHER_TYPE)       // knap: the range's elements have another type
  x.upload(std::vector<double>(1));
#elif defined(ARRAY_OF_STRINGS)           // knap: this type cannot be used in a kernel
  dev.alloc<std::string>(1);
#elif defined(SEEN_AS_STRINGS)            // knap: this type cannot be used in a kernel
  x.as<std::string>();
#elif defined(WRITE_TO_CONST_SPAN)        // knap: this span is read-only
  Span<const float>(x).write(0, 1);
#elif defined(CONCAT_OF_TWO_TYPES)        // knap: these arrays have different element types
  concat(x, dev.alloc<int>(1));
#elif defined(ZIP_OF_TWO_RANKS)           // knap: these arrays have different ranks
  zip(x, x.reshape(1, 1));
#elif defined(VECTORS_AS_FLAGS)           // knap: the flags of filter are bools
  filter(x, x.as<Vec2f>());
#elif defined(SORT_WITHOUT_ORDER)         // knap: to sort this type, give a lambda
  sort(x.as<Vec2f>());
#elif defined(MINIMUM_OF_MATRICES)        // knap: minimum and maximum take numbers or vectors
  minimum(x.as<Mat2f>());
#elif defined(COPIED_BUFFER)              // deleted
  const Buffer<float> copy = x;
#endif
}
