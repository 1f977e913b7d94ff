// Molecular dynamics of a Lennard-Jones liquid in a periodic box. A cell list limits each atom to
// the 27 cells around it. One step is recorded and then replayed, so the host never waits.
//
// usage: molecules [ATOMS_ALONG_A_SIDE [STEPS]]
#include <cstdio>
#include <knap/all.hpp>

#include "arguments.hpp"

using namespace knap;

constexpr float spacing = 1.1F, cutoff = 2.5F, time_step = 0.002F;

Var<Vec3i> cell_of(const Var<Vec3f>& position, const Var<float>& box, const Var<int>& cells) {
  return min(cast<int>(position * (cast<float>(cells) / box)), cells - 1);
}
Var<int> number_of(const Var<Vec3i>& cell, const Var<int>& cells) {
  return (cell.z * cells + cell.y) * cells + cell.x;
}

/// The atoms are taken in the order of their cells, so that neighbouring items read the same ones.
void find_forces(View<const Vec3f> positions, View<const int> order, View<const int> starts,
                 View<Vec3f> forces, View<float> energies, Var<float> box, Var<int> cells) {
  const Var<int> atom = order[item_id()];
  const Var<Vec3f> own = positions[atom];
  Var<Vec3f> force;
  Var<float> energy;
  for (auto k : range(27)) {
    const Var<Vec3i> step{k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1};
    const Var<int> cell = number_of((cell_of(own, box, cells) + step + cells) % cells, cells);
    for (auto other : order.slice(starts[cell], starts[cell + 1])) {
      Var<Vec3f> apart = own - positions[other];
      apart -= box * round(apart / box);
      const Var<float> square = dot(apart, apart);
      if_(other != atom && square < cutoff * cutoff, [&] {
        constexpr float at_cutoff = -0.016317F;
        const Var<float> sixth = 1 / (square * square * square);
        force += apart * (24 * sixth * (2 * sixth - 1) / square);
        energy += (4 * sixth * (sixth - 1) - at_cutoff) / 2;
      });
    }
  }
  forces[atom] = force;
  energies[atom] = energy;
}

int main(int argc, char** argv) try {
  const int side =
      argc > 1 ? example::whole_number(argv[1], "the number of atoms along a side", 7, 400) : 32;
  const int steps =
      argc > 2 ? example::whole_number(argv[2], "the number of steps", 1, 1'000'000) : 200;
  const int atoms = side * side * side;
  const float box = static_cast<float>(side) * spacing;
  const int cells = static_cast<int>(box / cutoff);

  const Device dev = Device::open();
  const Buffer<Vec3f> positions = evaluate(generate(dev, atoms, [&](Index i) {
    return (cast<float>(Var<Vec3i>{cast<int>(i % side), cast<int>(i / side % side),
                                   cast<int>(i / side / side)}) +
            0.5F) *
           spacing;
  }));
  const Buffer<Vec3f> velocities = evaluate(generate(dev, atoms, [](Index i) {
    Random rng{1, i};
    return Var<Vec3f>{rng.normal<float>(), rng.normal<float>(), rng.normal<float>()};
  }));
  const Buffer<Vec3f> forces = dev.alloc<Vec3f>(atoms);
  const Buffer<float> energies = dev.alloc<float>(atoms);
  const Buffer<int> order = dev.alloc<int>(atoms),
                    starts = dev.alloc<int>(cells * cells * cells + 1);

  const Kernel kernel{"forces", find_forces};
  const auto update_forces = [&] {
    const auto homes =
        transform(positions, [&](auto p) { return number_of(cell_of(p, box, cells), cells); });
    bucket(homes, starts.size() - 1, order, starts);
    dev.launch(kernel, Items{atoms}, positions, order, starts, forces, energies, box, cells);
  };
  const auto energy = [&] {
    return sum(energies + transform(velocities, [](auto v) { return dot(v, v) / 2; })) /
           static_cast<float>(atoms);
  };

  update_forces();
  const float at_first = energy();
  const Recording verlet = dev.record([&] {
    velocities += forces * (time_step / 2);
    positions += velocities * time_step;
    positions -= floor(positions / box) * box;
    update_forces();
    velocities += forces * (time_step / 2);
  });
  for (int i = 0; i < steps; ++i) verlet.replay();

  const float at_last = energy();
  std::printf("%d atoms: the energy of each went from %.4f to %.4f in %d steps\n", atoms, at_first,
              at_last, steps);
  return std::abs(at_last - at_first) < 0.005F ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "molecules: %s\n", error.what());
  return 2;
}
