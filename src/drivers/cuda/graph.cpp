// Replays as CUDA graphs. A loop is a conditional node, whose condition a small kernel sets before
// the loop and after each round.
#include "drivers/cuda/graph.hpp"

#include <map>

namespace knap::cuda {
namespace {

using runtime::Address;

#if CUDA_VERSION >= 12040
constexpr int first_driver_with_loops = 12040;

/// What only those drivers have.
struct LoopApi {
  platform::SharedLibrary library{platform::Library::cuda};
  KNAP_SYMBOL(cuGraphCreate);
  KNAP_SYMBOL(cuGraphConditionalHandleCreate);
  KNAP_SYMBOL(cuGraphAddNode_v2);
  KNAP_SYMBOL(cuGraphAddKernelNode);
  KNAP_SYMBOL(cuGraphAddChildGraphNode);
};

/// It is PTX so that a program with a bundle needs no NVRTC.
constexpr const char* condition_source = R"(.version 8.3
.target sm_60
.address_size 64
.extern .func cudaGraphSetConditional(.param .b64 loop, .param .b32 value);
.visible .entry condition(.param .u64 loop, .param .u64 flag, .param .u64 faults) {
  .reg .pred goes_on, has_log;
  .reg .b32 word;
  .reg .b64 address;
  ld.param.u64 address, [flag];
  ld.global.u32 word, [address];
  setp.ne.u32 goes_on, word, 0;
  ld.param.u64 address, [faults];
  setp.ne.u64 has_log, address, 0;
  @has_log ld.global.u32 word, [address];
  @has_log setp.eq.and.u32 goes_on, word, 0, goes_on;
  selp.u32 word, 1, 0, goes_on;
  ld.param.u64 address, [loop];
  {
    .param .b64 handle;
    .param .b32 value;
    st.param.b64 [handle], address;
    st.param.b32 [value], word;
    call.uni cudaGraphSetConditional, (handle, value);
  }
  ret;
})";
#endif

class Graph final : public runtime::Replay {
 public:
  Graph(const Context& context, Owned<CUgraph> graph)
      : context_(context), graph_(std::move(graph)), once_(instantiated(graph_.get())) {}

  void run(runtime::Queue& queue) override { launch(queue, once_.get()); }

 private:
  Owned<CUgraphExec> instantiated(CUgraph graph) const {
    CUgraphExec runnable = nullptr;
    api_.check(api_.cuGraphInstantiateWithFlags(&runnable, graph, 0), "recording");
    return {runnable, api_.cuGraphExecDestroy};
  }

  void launch(runtime::Queue& queue, CUgraphExec graph) const {
    const ContextGuard bound = context_.bind();
    stream_of(queue).use(
        [&](CUstream stream) { api_.check(api_.cuGraphLaunch(graph, stream), "a replay"); });
  }

#if CUDA_VERSION >= 12040
  bool run_while(runtime::Queue& queue, Address flag, Address faults) override {
    if (api_.driver_version() < first_driver_with_loops) return false;
    if (!loops_.contains(flag)) loops_.emplace(flag, loop_on(flag, faults));
    launch(queue, loops_.at(flag).get());
    return true;
  }

  /// The module is never unloaded, since a loop may be destroyed while it runs.
  CUfunction condition() const {
    static auto* const mutex = new std::mutex;
    static auto* const loaded = new std::map<CUcontext, CUfunction>;
    const std::lock_guard lock(*mutex);
    CUfunction& function = (*loaded)[context_.handle];
    if (function == nullptr) {
      CUmodule module = nullptr;
      check(api_.cuModuleLoadData(&module, condition_source));
      check(api_.cuModuleGetFunction(&function, module, "condition"));
    }
    return function;
  }

  Owned<CUgraphExec> loop_on(Address flag, Address faults) const {
    static const auto& loops = *new LoopApi;
    const ContextGuard bound = context_.bind();
    CUgraph whole = nullptr;
    check(loops.cuGraphCreate(&whole, 0));
    const Owned<CUgraph> owner(whole, api_.cuGraphDestroy);
    CUgraphConditionalHandle handle = 0;
    check(loops.cuGraphConditionalHandleCreate(&handle, whole, context_.handle, 0, 0));

    std::array<void*, 3> arguments{&handle, &flag, &faults};
    CUDA_KERNEL_NODE_PARAMS test{};
    test.func = condition();
    test.gridDimX = test.gridDimY = test.gridDimZ = test.blockDimX = test.blockDimY =
        test.blockDimZ = 1;
    test.kernelParams = arguments.data();
    CUgraphNodeParams repeated{};
    repeated.type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
    repeated.conditional.handle = handle;
    repeated.conditional.type = CU_GRAPH_COND_TYPE_WHILE;
    repeated.conditional.size = 1;
    repeated.conditional.ctx = context_.handle;

    CUgraphNode first_test = nullptr, loop = nullptr, round = nullptr, next_test = nullptr;
    check(loops.cuGraphAddKernelNode(&first_test, whole, nullptr, 0, &test));
    check(loops.cuGraphAddNode_v2(&loop, whole, &first_test, nullptr, 1, &repeated));
    CUgraph body = repeated.conditional.phGraph_out[0];
    check(loops.cuGraphAddChildGraphNode(&round, body, nullptr, 0, graph_.get()));
    check(loops.cuGraphAddKernelNode(&next_test, body, &round, 1, &test));
    return instantiated(whole);
  }

  void check(CUresult result) const { api_.check(result, "making a loop of replays"); }
#endif

  const Context& context_;
  const Api& api_ = context_.api;
  Owned<CUgraph> graph_;
  Owned<CUgraphExec> once_;
  /// By the address of the flag.
  std::map<Address, Owned<CUgraphExec>> loops_;
};

}  // namespace

std::unique_ptr<runtime::Replay> replay_of(const Context& context, Owned<CUgraph> graph) {
  return std::make_unique<Graph>(context, std::move(graph));
}

}  // namespace knap::cuda
