// NVRTC, of whichever installed version suits a GPU and its driver.
#pragma once

#include <climits>
#include <string>
#include <vector>

namespace knap::cuda {

// Versions are numbered as CUDA does, so 12.1 is 12010.

struct NvrtcVersion {
  int version;
  /// The architectures that it compiles for, such as 90, in rising order.
  std::vector<int> archs;
};

/// What to ask NVRTC for.
struct Output {
  int arch;
  bool is_ptx;

  bool operator==(const Output&) const = default;
};

/// Machine code if `nvrtc` knows the architecture. For a newer one, PTX of the newest that it
/// knows. Throws a `SystemError` that says why if the driver could load neither.
Output output_for(const NvrtcVersion& nvrtc, Output wanted, int driver_version);

struct Nvrtc;

class Compiler {
 public:
  /// Takes the newest NVRTC that gives machine code, or else any that will do. Throws a
  /// `SystemError` with the reason if there is none. It needs no GPU.
  explicit Compiler(Output wanted, int driver_version = INT_MAX);

  /// Changes when NVRTC is upgraded.
  std::string identity() const;
  /// `log` gets what the compiler says even when it succeeds.
  std::string compile(const std::string& text, std::vector<std::string> flags,
                      int max_registers = 0, std::string* log = nullptr) const;

 private:
  const Nvrtc* nvrtc_ = nullptr;
  Output output_{};
};

}  // namespace knap::cuda
