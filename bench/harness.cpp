#include "harness.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>
#include <fstream>
#include <system_error>
#include <thread>

namespace knap::bench {
namespace {

double median(std::vector<double> times) {
  const auto middle = times.begin() + std::ssize(times) / 2;
  std::ranges::nth_element(times, middle);
  return *middle;
}

}  // namespace

Result race(const Timed& knap, std::string peer_name, const Timed& peer, int rounds) {
  std::vector<double> ours;
  std::vector<double> theirs;
  for (int round = -2; round < rounds; ++round) {
    const double our_time = knap();
    const double their_time = peer();
    if (round < 0) continue;
    ours.push_back(our_time);
    theirs.push_back(their_time);
  }
  return {median(ours), std::move(peer_name), median(theirs)};
}

Result race_on_cpu(const Timed& knap, std::string peer_name, const Timed& peer, int rounds) {
  const auto rested = [](const Timed& work) {
    return [&work] {
      // OpenBLAS's threads spin for a tenth of a second.
      std::clock_t before = 0;
      int naps = 0;
      do {
        before = std::clock();
        std::this_thread::sleep_for(std::chrono::milliseconds(30));
      } while (std::clock() - before > CLOCKS_PER_SEC / 50 && ++naps < 10);
      return work();
    };
  };
  return race(rested(knap), std::move(peer_name), rested(peer), rounds);
}

double median_of(const Timed& work, int rounds) {
  std::vector<double> times(static_cast<size_t>(rounds));
  std::ranges::generate(times, work);
  return median(times);
}

Timed on_device(const Device& dev, std::function<void()> queue_work) {
  return [dev, queue_work = std::move(queue_work)] { return dev.time(queue_work).count(); };
}

Timed in_a_run(const Device& dev, const std::function<void()>& work, int calls) {
  return [=] {
    work();
    const auto all = [&] {
      for (int i = 0; i < calls; ++i) work();
    };
    return dev.time(all).count() / calls;
  };
}

Timed on_host(std::function<void()> work) {
  return [work = std::move(work)] {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
        .count();
  };
}

std::vector<Row> joined(const std::vector<std::vector<Row>>& lists) {
  std::vector<Row> rows;
  for (const std::vector<Row>& each : lists) rows.insert(rows.end(), each.begin(), each.end());
  return rows;
}

void require(bool is_right, const std::string& what) {
  if (!is_right) throw std::runtime_error("wrong result: " + what);
}

void check_writable(const std::string& path) {
  if (!path.empty() && !std::ofstream(path, std::ios::app))
    throw std::system_error(errno, std::generic_category(), path);
}

void write_results(const std::string& path, const std::string& text) {
  if (!path.empty() && !(std::ofstream(path) << text << '\n' << std::flush))
    throw std::system_error(errno, std::generic_category(), path);
}

bool nearly_equal(const std::vector<float>& a, const std::vector<float>& b, float tolerance) {
  return std::ranges::equal(
      a, b, [=](float x, float y) { return std::abs(x - y) <= tolerance * std::abs(y); });
}

std::vector<float> random_floats(int64_t count, uint64_t seed) {
  std::vector<float> values(static_cast<size_t>(count));
  for (float& value : values) {
    seed = seed * 6364136223846793005 + 1442695040888963407;  // Knuth's, far quicker than <random>
    value = static_cast<float>(seed >> 40) * 0x1p-24F;
  }
  return values;
}

}  // namespace knap::bench
