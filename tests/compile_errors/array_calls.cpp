// Expressions, axes and the families of array calls. check.sh explains the form.
#include <knap/all.hpp>

using namespace knap;

void with_arrays(const Device& dev, const Buffer<float>& x, const Buffer<float, 2>& m,
                 const Buffer<int>& keys, const Queue<int>& queue, const HashMap<int, int>& map) {
  sum(m * x + 1, Axes{0}, x);
  for_each(keys, [&](auto key) { queue.push(map.find(key, 0)); });
  merge(x, dev.alloc<float>(1));
#if defined(NINE_DIMENSIONS)  // knap: .*eight
  dev.alloc<int>(1, 1, 1, 1, 1, 1, 1, 1, 1);
#elif defined(LAUNCH_OF_FOUR_DIMENSIONS)    // knap: .*three
  Items{1, 2, 3, 4};
#elif defined(TOO_FEW_DIMENSIONS_PERMUTED)  // knap: .*dimension
  m.permuted(0);
#elif defined(AXIS_AS_NUMBER)               // knap: .*Axes
  sum(m, 0);
#elif defined(SCAN_OF_TWO_AXES)             // knap: .*one axis
  inclusive_scan(m, Axes{0, 1});
#elif defined(FLOATS_ADDED_TO_INTEGERS)     // knap: a float does not become an integer
  keys += x;
#elif defined(EXPRESSION_OF_FILTER)         // knap: .*evaluate
  filter(x, keys) + 1;
#elif defined(DESTINATION_BEFORE_LAMBDA)    // knap: the optional arguments go in this order
  merge(x, x, x, descending);
#elif defined(MERGE_OF_TWO_TYPES)           // knap: these arrays have different element types
  merge(x, keys);
#elif defined(FLOATS_AS_OFFSETS)            // knap: .*integers
  segments(x, x);
#elif defined(FLOATS_AS_COUNTS)             // knap: .*integers
  expand(x, x);
#elif defined(FLOATS_AS_BUCKETS)            // knap: .*integers
  bucket(x, 3);
#elif defined(TWO_SPANS_FOR_PAIRS)          // knap: .*zip
  group_by(keys, x, keys, x);
#elif defined( \
    BUCKET_WITH_ONE_SPAN)  // knap: give bucket a span for the order and one for the offsets
  bucket(keys, 3, dev.alloc<int64_t>(1));
#elif defined(FOR_EACH_THAT_ASSIGNS)  // knap: for_each passes each element as a const Var
  for_each(x, [](Var<float>& v) { v = 0; });
#elif defined(VALUE_TO_FIND)          // knap: .*lambda
  find_if(x, 3);
#endif
}
