// Balls, and a hierarchy of boxes around them. These structs serve both the host and the kernels.
#pragma once

#include <knap/knap.hpp>

struct Ball {
  knap::Vec3f centre;
  float radius;
  knap::Vec3f colour;
  /// From 0 for a mirror to 1 for chalk.
  float roughness;
};
KNAP_STRUCT(Ball, centre, radius, colour, roughness);

/// Nodes are in depth-first order, so a ray needs no stack: it goes on to the next if it enters the
/// box, and otherwise to `after`.
struct Node {
  knap::Vec3f low;
  int after;
  knap::Vec3f high;
  /// -1 unless it is a leaf.
  int ball;
};
KNAP_STRUCT(Node, low, after, high, ball);

/// Hundreds of small balls and three large ones, on the ground.
std::vector<Ball> scatter_balls();

/// It reorders the balls.
std::vector<Node> build_hierarchy(std::vector<Ball>& balls);
