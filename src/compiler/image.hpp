#pragma once

#include <functional>
#include <string>

#include "compiler/bytes.hpp"
#include "emit/emit.hpp"

namespace knap::compiler {

/// Thrown when a vendor's compiler rejects the source. The message is the compiler's log.
class Rejected : public SystemError {
 public:
  using SystemError::SystemError;
};

/// One compiled variant of a kernel. A driver needs only an image and the traced module.
struct Image {
  passes::Variant variant;
  int items_per_thread = 1;
  std::string entry;
  std::vector<emitter::Argument> arguments;
  int64_t shared_bytes = 0;
  /// The part of `shared_bytes` that the launch must provide.
  int64_t dynamic_shared_bytes = 0;
  /// On a CPU, a bound on the stack that a call takes.
  int64_t frame_bytes = 0;
  bool is_optimised = true;
  std::string bytes;
};

/// This encoding is part of the bundle format, and has its version.
inline constexpr uint64_t image_version = 2;
void write(Writer& out, const Image& image);
Image read_image(Reader& in, uint64_t version = image_version);

using Compile = std::function<std::string(const std::string& text, const ir::Module& lowered)>;

/// Lowers, emits and compiles. If `compile` throws `Rejected`, the error shows the compiler's log
/// in terms of the user's own lines.
Image make_image(const ir::Module& module, const Target& target, const passes::Variant& variant,
                 const Compile& compile);

}  // namespace knap::compiler
