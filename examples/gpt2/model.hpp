// GPT-2 (Radford and others, 2019). Weights and activations are of type T, and the residual stream
// is `float`. Each dense layer is one call, with its bias, activation and residual as the epilogue.
#pragma once

#include <knap/expressions.hpp>
#include <knap/knap.hpp>
#include <knap/matmul.hpp>

namespace example {

using namespace knap;

struct Gpt2Shape {
  int64_t layers, heads, width, vocabulary, positions;
  float epsilon = 1e-5F;
};

/// Gives the tensor of a name, which must have a shape.
using Weights = std::function<std::vector<float>(const std::string&, const std::vector<int64_t>&)>;

template <class T>
class Gpt2 {
 public:
  Gpt2(const Device& dev, Gpt2Shape shape, const Weights& weights) : dev_(dev), shape_(shape) {
    const int64_t width = shape.width;
    const auto matrix = [&](const std::string& name, int64_t rows, int64_t cols) {
      return evaluate(
          cast<T>(dev.upload(weights(name + ".weight", {rows, cols})).reshape(rows, cols)));
    };
    const auto dense = [&](const std::string& name, int64_t rows, int64_t cols) {
      return Dense{matrix(name, rows, cols), dev.upload(weights(name + ".bias", {cols}))};
    };
    const auto norm = [&](const std::string& name) {
      return Norm{dev.upload(weights(name + ".weight", {width})),
                  dev.upload(weights(name + ".bias", {width}))};
    };
    tokens_ = matrix("wte", shape.vocabulary, width);
    positions_ = matrix("wpe", shape.positions, width);
    for (int64_t i = 0; i < shape.layers; ++i) {
      const std::string h = "h." + std::to_string(i);
      layers_.push_back(
          {norm(h + ".ln_1"), norm(h + ".ln_2"), dense(h + ".attn.c_attn", width, 3 * width),
           dense(h + ".attn.c_proj", width, width), dense(h + ".mlp.c_fc", width, 4 * width),
           dense(h + ".mlp.c_proj", 4 * width, width), dev.alloc<T>(shape.positions, 3 * width)});
    }
    last_norm_ = norm("ln_f");
  }

  /// The logits of the token that follows `tokens`, which start at position `first`. Earlier calls
  /// must have covered the positions before that.
  Buffer<float> logits_after(const Span<const int64_t>& tokens, int64_t first) const {
    const int64_t count = tokens.size(), end = first + count;
    const int64_t width = shape_.width, heads = shape_.heads;
    const auto x = evaluate(generate(dev_, {count, width}, [&](const Index& i, const Index& j) {
      return cast<float>(tokens_(tokens[i], j)) + positions_(i + param(first), j);
    }));
    const auto mixed = dev_.alloc<T>(count, width);
    const auto by_heads = [&](const Span<T, 2>& rows) {
      return rows.reshape(1, rows.extent(0), rows.extent(1) / (width / heads), width / heads)
          .permuted(0, 2, 1, 3);
    };
    for (const Layer& layer : layers_) {
      copy(cast<T>(layer.in(normalised(x, layer.first_norm))), layer.cache.slice(first, end));
      const auto part = [&](int which, int64_t from) {
        return by_heads(layer.cache)
            .tile({0, which * heads, from, 0}, {1, heads, end - from, width / heads});
      };
      copy(attention(part(0, first), part(1, 0), part(2, 0), {.causal = true}), by_heads(mixed));
      x += layer.out(mixed);
      x += layer.down(evaluate(transform(layer.up(normalised(x, layer.second_norm)), gelu)));
    }
    return evaluate(matmul(tokens_, normalised(x.slice(count - 1, count), last_norm_).row(0)));
  }

 private:
  struct Dense {
    auto operator()(const Span<T, 2>& x) const { return matmul(x, weight) + bias; }

    Buffer<T, 2> weight;
    Buffer<float> bias;
  };
  struct Norm {
    Buffer<float> weight, bias;
  };
  struct Layer {
    Norm first_norm, second_norm;
    Dense in, out, up, down;
    /// The query, key and value of each position.
    Buffer<T, 2> cache;
  };

  // This equals GPT-2's formula, which has a hyperbolic tangent.
  static constexpr auto gelu = [](const Var<float>& x) {
    return cast<T>(x / (1 + exp(-1.5957691F * (x + 0.044715F * x * x * x))));
  };

  static void normalise_row(View<const float, 2> in, View<const float> weight,
                            View<const float> bias, const Var<float>& epsilon, View<T, 2> out) {
    const auto row = in.row(group_id());
    const auto each = [&](const auto& visit) {
      for (const auto& j : range(Index(local_id()), row.size(), group_size())) visit(j);
    };
    Var<float> total, squares;
    each([&](const Index& j) { total += row[j]; });
    const Var<float> width = cast<float>(row.size()), mean = workgroup::reduce(total) / width;
    each([&](const Index& j) { squares += (row[j] - mean) * (row[j] - mean); });
    const Var<float> scale = rsqrt(workgroup::reduce(squares) / width + epsilon);
    each([&](const Index& j) {
      out(group_id(), j) = cast<T>((row[j] - mean) * scale * weight[j] + bias[j]);
    });
  }

  Buffer<T, 2> normalised(const Span<const float, 2>& x, const Norm& norm) const {
    auto out = dev_.alloc<T>(x.extent(0), x.extent(1));
    dev_.launch(layer_norm_, Groups{x.extent(0), 256}, x, norm.weight, norm.bias, shape_.epsilon,
                out);
    return out;
  }

  Device dev_;
  Gpt2Shape shape_;
  Buffer<T, 2> tokens_, positions_;
  std::vector<Layer> layers_;
  Norm last_norm_;
  decltype(Kernel{"", normalise_row}) layer_norm_{"layer_norm", normalise_row};
};

}  // namespace example
