// Peers work in knap's own buffers, so that both sides get the same alignment and pages.
#pragma once

#include <functional>
#include <knap/knap.hpp>
#include <string>
#include <vector>

namespace knap::bench {

/// Does the work once and gives the milliseconds that it took.
using Timed = std::function<double()>;

struct Result {
  double ms = 0;
  std::string peer;
  double peer_ms = 0;
};

/// Runs the two in turn, after a warm-up, and gives their medians.
Result race(const Timed& knap, std::string peer_name, const Timed& peer, int rounds = 21);
/// The same with a rest before each turn, since a pool's idle threads spin on the other's cores.
Result race_on_cpu(const Timed& knap, std::string peer_name, const Timed& peer, int rounds = 21);
double median_of(const Timed& work, int rounds);

Timed on_device(const Device& dev, std::function<void()> queue_work);
Timed on_host(std::function<void()> work);
/// The mean of several calls. One before them keeps the device busy while the host queues them.
Timed in_a_run(const Device& dev, const std::function<void()>& work, int calls = 4);

/// For work that knows its device, and may need preparing before each run.
template <class Work>
Timed timed(const Work& work) {
  return [&work] {
    if constexpr (requires { work.prepare(); }) work.prepare();
    return work.dev.time(std::cref(work)).count();
  };
}

/// The elements in a row for a GPU.
inline constexpr int64_t large = 1 << 28;

/// Throws unless a result that is about to be timed is right.
void require(bool is_right, const std::string& what);
bool nearly_equal(const std::vector<float>& a, const std::vector<float>& b, float tolerance);

/// Seeded, and uniform from 0 to 1.
std::vector<float> random_floats(int64_t count, uint64_t seed);

// These do nothing for an empty path.

/// Finds a bad path before the long part of a run, and leaves any earlier results there.
void check_writable(const std::string& path);
void write_results(const std::string& path, const std::string& text);

struct Row {
  std::string name;
  std::function<Result(const Device&)> run;
};

std::vector<Row> joined(const std::vector<std::vector<Row>>& lists);

std::vector<Row> cpu_rows();
std::vector<Row> cpu_algorithm_rows();
std::vector<Row> cpu_matrix_rows(const Device& dev);
std::vector<Row> cpu_fourier_rows();
/// Programs against their plain loops.
std::vector<Row> loop_rows();
std::vector<Row> cpu_relative_rows();
std::vector<Row> ispc_rows();
std::vector<Row> first_launch_rows();
std::vector<Row> cuda_rows();
std::vector<Row> cub_rows();
std::vector<Row> stream_rows();
/// Matrix products and attention on an NVIDIA GPU, through any API.
std::vector<Row> matrix_rows(const Device& dev);
/// Against cuFFT, through any API.
std::vector<Row> fourier_rows();
std::vector<Row> program_rows();
/// A first launch from the disk cache, against one that compiles.
std::vector<Row> cache_rows();
/// OpenCL or Vulkan, against knap through CUDA.
std::vector<Row> portable_rows();
/// `Math::reproducible`, against `Math::precise`.
std::vector<Row> reproducible_rows(const Device& dev);
/// The look-back that needs no forward progress, against the one that waits.
std::vector<Row> progress_rows(const Device& dev);
/// Tables, sampling and small matrices, against the same written by hand.
std::vector<Row> helper_rows();
/// Gradients, against their functions and against the same written by hand.
std::vector<Row> gradient_rows();
std::vector<Row> tape_rows(const Device& dev);
/// knap's own work on the host.
std::vector<Row> compiler_rows();
/// What array calls cost beside their kernels.
std::vector<Row> overhead_rows();

}  // namespace knap::bench
