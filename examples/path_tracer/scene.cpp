#include "scene.hpp"

#include <algorithm>
#include <random>

using knap::Vec3f;

namespace {

/// Halves the balls along the longest side of their box.
void add_nodes(std::span<Ball> balls, int first, std::vector<Node>& nodes) {
  Node node{balls[0].centre, 0, balls[0].centre, balls.size() == 1 ? first : -1};
  int longest = 0;
  for (int d = 0; d < 3; ++d) {
    for (const Ball& ball : balls) {
      node.low[d] = std::min(node.low[d], ball.centre[d] - 1.001F * ball.radius);
      node.high[d] = std::max(node.high[d], ball.centre[d] + 1.001F * ball.radius);
    }
    if ((node.high - node.low)[d] > (node.high - node.low)[longest]) longest = d;
  }
  const size_t position = nodes.size();
  nodes.push_back(node);
  if (const int half = static_cast<int>(balls.size() / 2); half > 0) {
    std::ranges::nth_element(balls, balls.begin() + half, {},
                             [&](const Ball& ball) { return ball.centre[longest]; });
    add_nodes(balls.first(half), first, nodes);
    add_nodes(balls.subspan(half), first + half, nodes);
  }
  nodes[position].after = static_cast<int>(nodes.size());
}

}  // namespace

std::vector<Ball> scatter_balls() {
  std::vector<Ball> balls{{{0, -200, 0}, 200, {0.6F, 0.6F, 0.6F}, 1},
                          {{-2.2F, 1, 0}, 1, {0.8F, 0.25F, 0.2F}, 1},
                          {{0, 1, -1}, 1, {0.9F, 0.9F, 0.9F}, 0},
                          {{2.2F, 1, 0}, 1, {0.9F, 0.7F, 0.3F}, 0.15F}};
  std::mt19937 engine(1);
  const auto random = [&] { return static_cast<float>(engine() >> 8) * 0x1p-24F; };
  while (balls.size() < 600) {
    const float radius = 0.1F + 0.15F * random();
    const Vec3f up = normalize(Vec3f{24 * random() - 12, 200, 24 * random() - 18});
    const Ball ball{balls[0].centre + up * (200 + radius),
                    radius,
                    {random(), random(), random()},
                    random() < 0.2F ? 0.0F : 1.0F};
    const auto touches = [&](const Ball& other) {
      return length(other.centre - ball.centre) < other.radius + radius;
    };
    if (std::none_of(balls.begin() + 1, balls.end(), touches)) balls.push_back(ball);
  }
  return balls;
}

std::vector<Node> build_hierarchy(std::vector<Ball>& balls) {
  std::vector<Node> nodes;
  add_nodes(balls, 0, nodes);
  return nodes;
}
