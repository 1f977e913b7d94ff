// Vectors, matrices, tables and samples of the wrong shape or type. check.sh explains the form.
#include <knap/all.hpp>

using namespace knap;

void with_shapes(const Var<Mat3f>& m, Var<Vec3f>& v, const Var<Quatf>& q,
                 View<const float, 2> image, const ConstantTable<float>& table) {
  v = m * (q * v) * sample_linear(with_border(image, Border::clamp), v.x, table[item_id()]);
#if defined(VECTORS_OF_TWO_LENGTHS)  // knap: these vectors have different lengths
  v + Vec2f{};
#elif defined(VECTOR_AS_CONDITION)        // knap: .*any.v. or all.v.
  if_(v > 0, [] {});
#elif defined(ANY_OF_HOST_EQUALITY)       // knap: on the host, == and != compare whole vectors
  any(Vec2f{} == Vec2f{});
#elif defined(LERP_OF_INTEGERS)           // knap: lerp takes floats
  lerp(item_id(), 2, 1);
#elif defined(TOO_FEW_ENTRIES)            // knap: a matrix takes one number for each entry
  Mat2f{1, 2, 3};
#elif defined(TOO_FEW_VAR_ENTRIES)        // knap: a matrix takes one number for each entry
  Var<Mat2f>{v.x, v.y, v.z};
#elif defined(RAGGED_ROWS)                // knap: these rows do not have the matrix's shape
  Mat2f{{1, 2}, {3, 4, 5}};
#elif defined(SUM_OF_TWO_SHAPES)          // knap: these matrices have different shapes
  m + Mat2f{};
#elif defined(MATRIX_PLUS_NUMBER)         // knap: only a matrix can be added to a matrix
  m + 1;
#elif defined(PRODUCT_OF_TWO_SHAPES)      // knap: a product needs as many columns
  m* Mat2f{};
#elif defined(PRODUCT_WITH_SHORT_VECTOR)  // knap: a product needs as many columns
  m* Vec2f{};
#elif defined( \
    PRODUCT_OF_TWO_TYPES)       // knap: the factors of this product have different element types
  m* Vec3d{};
#elif defined(TRACE_OF_OBLONG)  // knap: this takes a square matrix
  trace(Mat<float, 2, 3>{});
#elif defined(DETERMINANT_OF_OBLONG)    // knap: this takes a square matrix
  determinant(outer(v, Vec2f{}));
#elif defined(INVERSE_OF_INTEGERS)      // knap: this takes a matrix of floats
  inverse(Mat<int, 2, 2>{});
#elif defined(SOLVE_WITH_SHORT_VECTOR)  // knap: the right side of solve
  solve(m, Vec2f{});
#elif defined(SVD_OF_FOUR)              // knap: this takes a 2 by 2 or a 3 by 3 matrix
  svd(Mat4f{});
#elif defined(ROTATED_PAIR)             // knap: a quaternion rotates a vector of three
  q* Vec2f{};
#elif defined(TABLE_AT_FLOAT)           // knap: an index is an integer
  table[v.x];
#elif defined(TABLE_WRITTEN)            // knap: this Var is read-only
  table[item_id()] = 1;
#elif defined(SAMPLE_WITHOUT_BORDER)    // knap: .*give the view a border first
  sample_linear(image, v.x, v.y);
#elif defined(TOO_FEW_COORDINATES)      // knap: a position has one coordinate for each
  sample_cubic(with_border(image, 0), v.x);
#endif
}
