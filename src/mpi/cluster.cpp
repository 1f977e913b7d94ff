#include "mpi/cluster.hpp"

#include "ir/types.hpp"
#include "platform/shared_library.hpp"

namespace knap::detail {
namespace {

bool is_mpi_running() {
  int has_started = 0;
  int has_ended = 0;
  MPI_Initialized(&has_started);
  MPI_Finalized(&has_ended);
  return has_started != 0 && has_ended == 0;
}

/// MPICH and Open MPI both have this extension, but not in every version or build.
bool mpi_knows_cuda() {
#if defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION < 5
  // Its answer says how Open MPI was built, and not whether CUDA is in use.
  return false;
#endif
  const auto ask =
      reinterpret_cast<int (*)()>(platform::find_loaded_symbol("MPIX_Query_cuda_support"));
  return ask != nullptr && ask() != 0;
}

int rank_on_node(MPI_Comm ranks, SourceLocation here) {
  MPI_Comm node = MPI_COMM_NULL;
  int rank = 0;
  check_mpi(MPI_Comm_split_type(ranks, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node), here);
  MPI_Comm_rank(node, &rank);
  MPI_Comm_free(&node);
  return rank;
}

std::string text_of_current_exception() {
  try {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "an exception that has no text";
  }
}

}  // namespace

void check_mpi(int result, SourceLocation here) {
  if (result == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(result, text.data(), &length);
  ir::fail(here, "MPI failed: {}", text.data());
}

ClusterState::ClusterState(MPI_Comm given, SourceLocation here) {
  if (!is_mpi_running()) ir::fail(here, "MPI is not running; call MPI_Init first");
  if (given == MPI_COMM_NULL) ir::fail(here, "the communicator is null");
  int joins_two_groups = 0;
  check_mpi(MPI_Comm_test_inter(given, &joins_two_groups), here);
  if (joins_two_groups != 0) ir::fail(here, "this is an intercommunicator; merge it first");
  check_mpi(MPI_Comm_dup(given, &ranks), here);  // keeps knap's messages apart from the user's
  MPI_Comm_rank(ranks, &rank);
  MPI_Comm_size(ranks, &size);
  // MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, newest first.
  const auto on_deletion = [](MPI_Comm, int, void* self, void*) -> int {
    static_cast<ClusterState*>(self)->leave();
    return MPI_SUCCESS;
  };
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_deletion, &attribute_, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, attribute_, this);
}

ClusterState::~ClusterState() {
  if (!is_mpi_running()) return;
  MPI_Comm_delete_attr(MPI_COMM_SELF, attribute_);
  MPI_Comm_free_keyval(&attribute_);
}

void ClusterState::leave() {
  const auto is_gone = [](const Answer& each) { return Status(each.status) == Status::gone; };
  try {
    while (!std::ranges::all_of(answer(Status::gone, 0, {}), is_gone)) continue;
  } catch (const Error&) {
    return;  // MPI has failed, so there is no rank left to wait for
  }
  MPI_Comm_free(&ranks);
}

void ClusterState::use(const Device& chosen, SourceLocation here) {
  own_ = std::make_unique<OwnDevice>(OwnDevice{chosen, chosen.stream(here), {}});
  const Dialect dialect = chosen.target().dialect;
  is_synchronous = dialect == Dialect::c || dialect == Dialect::interpreted;
  takes_device_pointers = is_synchronous || (dialect == Dialect::cuda && mpi_knows_cuda());
}

Stream ClusterState::stream_of(CallOptions options) const {
  return options.stream == nullptr ? device().main_stream()
                                   : Stream({std::shared_ptr<void>(), options.stream});
}

const Pinned<uint8_t>& ClusterState::staging(int64_t bytes, SourceLocation here) {
  if (own_->staging.size() < bytes) own_->staging = device().pinned<uint8_t>({bytes, here});
  return own_->staging;
}

void ClusterState::run(std::string call, const std::function<void()>& work, SourceLocation here) {
  if (!is_mpi_running()) ir::fail(here, "MPI has been finalized");
  if (is_mid_exchange)
    ir::fail(here, "the work that overlaps an exchange cannot call on the other ranks");
  std::swap(call, call_);
  try {
    work();
    roll_call(0, here);
  } catch (...) {
    if (std::current_exception() != shared_error_)
      describe_failure(answer(Status::failed, 0, here), text_of_current_exception(), here);
    shared_error_ = std::current_exception();
    std::swap(call, call_);
    throw;
  }
  std::swap(call, call_);
}

std::vector<int64_t> ClusterState::roll_call(int64_t number, SourceLocation here) {
  const std::vector<Answer> answers = answer(Status::ready, number, here);
  if (const std::string trouble = describe_failure(answers, "", here); !trouble.empty()) {
    shared_error_ =
        std::make_exception_ptr(Error(fmt::format("{}: {}", ir::to_string(here), trouble)));
    std::rethrow_exception(shared_error_);
  }
  std::vector<int64_t> numbers;
  for (const Answer& each : answers) numbers.push_back(each.number);
  return numbers;
}

std::vector<ClusterState::Answer> ClusterState::answer(Status status, int64_t number,
                                                       SourceLocation here) const {
  const Answer mine{static_cast<int64_t>(status),
                    static_cast<int64_t>(std::hash<std::string>()(call_)), number};
  std::vector<Answer> all(size);
  check_mpi(MPI_Allgather(&mine, sizeof(mine), MPI_BYTE, all.data(), sizeof(mine), MPI_BYTE, ranks),
            here);
  return all;
}

std::string ClusterState::describe_failure(const std::vector<Answer>& answers,
                                           const std::string& failure, SourceLocation here) const {
  const auto first = [&](auto test) {
    return static_cast<int>(std::ranges::find_if(answers, test) - answers.begin());
  };
  const auto first_that_is = [&](Status status) {
    return first([=](const Answer& each) { return Status(each.status) == status; });
  };
  if (const int gone = first_that_is(Status::gone); gone < size)
    return fmt::format("rank {} has dropped its Cluster, perhaps on an error of its own", gone);
  if (const int failed = first_that_is(Status::failed); failed < size)
    return fmt::format("rank {} failed: {}", failed, text_of(failed, failure, here));
  const int other = first([&](const Answer& each) { return each.call != answers[0].call; });
  if (other == size) return "";
  const std::string expected = text_of(0, call_, here);
  return fmt::format("rank 0 is in {}, and rank {} in {}; all must make the same calls", expected,
                     other, text_of(other, call_, here));
}

std::string ClusterState::text_of(int owner, std::string text, SourceLocation here) const {
  constexpr size_t longest = 1 << 16;
  int length = static_cast<int>(std::min(text.size(), longest));
  check_mpi(MPI_Bcast(&length, 1, MPI_INT, owner, ranks), here);
  text.resize(length);
  check_mpi(MPI_Bcast(text.data(), length, MPI_CHAR, owner, ranks), here);
  return text;
}

void collective(const mpi::Cluster& cluster, std::string_view name, const Layout& layout,
                std::initializer_list<NamedNumber> numbers, const std::function<void()>& work,
                CallOptions options) {
  std::vector<std::string> given;
  for (const NamedNumber& each : numbers)
    given.push_back(fmt::format("{} = {}", each.name, each.value));
  if (options.math != Math::precise)
    given.emplace_back(options.math == Math::fast ? "Math::fast" : "Math::reproducible");
  std::string call = fmt::format("{}({}) of", name, fmt::join(given, ", "));
  for (const Field& field : layout.fields) call += fmt::format(" {}", ir::name_of(field.type));
  cluster.knap_state().run(fmt::format("{} in {} bytes", call, layout.size), work, options);
}

}  // namespace knap::detail

namespace knap::mpi {

Cluster::Cluster(MPI_Comm ranks, detail::Caller here)
    : state_(std::make_unique<detail::ClusterState>(ranks, here)) {
  const int turn = detail::rank_on_node(state_->ranks, here);
  together([&] { state_->use(detail::device_in_turn(turn, here), here); }, here);
}

Cluster::Cluster(MPI_Comm ranks, const Device& dev, detail::Caller here)
    : state_(std::make_unique<detail::ClusterState>(ranks, here)) {
  // This call is collective, and other ranks may be making it to choose their devices.
  detail::rank_on_node(state_->ranks, here);
  together([&] { state_->use(dev, here); }, here);
}

Cluster::~Cluster() = default;

int Cluster::rank() const { return state_->rank; }
int Cluster::size() const { return state_->size; }
const Device& Cluster::device() const { return state_->device(); }

Share Cluster::share_of(detail::Size count) const {
  if (count.value < 0) ir::fail(count.here, "{} elements cannot be dealt out", count.value);
  const auto start_of = [&](int64_t each) {
    return count.value / size() * each + std::min(each, count.value % size());
  };
  return {start_of(rank()), start_of(rank() + 1)};
}

void Cluster::together(const std::function<void()>& work, detail::Caller here) const {
  state_->run("together", work, here);
}

}  // namespace knap::mpi
