#include "drivers/check/transfers.hpp"

namespace knap::check {
namespace {

constexpr int chunk_bytes = ir::SlabLayout::chunk_bytes;

}  // namespace

ir::Value Transfers::obstacle(ir::Value array, int64_t begin, int64_t end, bool writes) const {
  const auto known = chunks_.find(array);
  if (known == chunks_.end()) return ir::no_value;
  end = std::min<int64_t>(end, std::ssize(known->second) * chunk_bytes);
  for (int64_t i = begin / chunk_bytes; i * chunk_bytes < end; ++i) {
    const Chunk& chunk = known->second[i];
    if (chunk.writer != ir::no_value) return chunk.writer;
    if (writes && chunk.readers > 0) return chunk.reader;
  }
  return ir::no_value;
}

void Transfers::begin(const Claim& claim, Batch& batch) {
  std::vector<Chunk>& chunks = chunks_[claim.array];
  chunks.resize(std::max<int64_t>(std::ssize(chunks), claim.end / chunk_bytes));
  for (int64_t i = claim.begin / chunk_bytes; i < claim.end / chunk_bytes; ++i) {
    (claim.writes ? chunks[i].writer : chunks[i].reader) = claim.operation;
    if (!claim.writes) ++chunks[i].readers;
  }
  batch.push_back(claim);
}

void Transfers::end(Batch& batch) {
  for (const Claim& claim : std::exchange(batch, {})) {
    std::vector<Chunk>& chunks = chunks_[claim.array];
    for (int64_t i = claim.begin / chunk_bytes; i < claim.end / chunk_bytes; ++i) {
      if (claim.writes) chunks[i].writer = ir::no_value;
      if (!claim.writes) --chunks[i].readers;
    }
  }
}

ir::Value Transfers::any() const {
  for (const auto& [array, chunks] : chunks_) {
    const ir::Value found = obstacle(array, 0, std::ssize(chunks) * chunk_bytes, true);
    if (found != ir::no_value) return found;
  }
  return ir::no_value;
}

uint32_t Transfers::commit(ir::TileQueue queue, uint16_t item) {
  Queue& own = queues_[{queue, item}];
  own.committed.push_back(std::exchange(own.open, {}));
  return own.ended + static_cast<uint32_t>(own.committed.size()) - 1;
}

Transfers::Batch Transfers::wait(ir::TileQueue queue, uint16_t item, size_t pending) {
  Batch all;
  for (Queue& own = queues_[{queue, item}]; own.committed.size() > pending; ++own.ended) {
    all.insert(all.end(), own.committed.front().begin(), own.committed.front().end());
    end(own.committed.front());
    own.committed.pop_front();
  }
  return all;
}

}  // namespace knap::check
