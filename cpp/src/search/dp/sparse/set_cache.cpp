#include "search/dp/sparse/set_cache.hpp"

#include <algorithm>

namespace paritree::sparse {
namespace {

std::uint32_t tag_of(const SetCache::Key& key) {
  return static_cast<std::uint32_t>(key.hash >> 32);
}

}  // namespace

SetCache::Key::Key(std::span<const Word> words) : rows(words.data()), hash(0) {
  constexpr std::uint64_t kOdd = 0x9E3779B97F4A7C15;
  for (const Word word : words) hash = std::rotl(hash, 23) + word * kOdd;
  hash = (hash ^ hash >> 32) * kOdd;
  hash = (hash ^ hash >> 29) * kOdd;
  hash ^= hash >> 32;
}

// Visits the set's records, and returns the free one after them.
template <class Visit>
SetCache::Record& SetCache::for_each_record(Shard& shard, const Key& key, Visit visit) const {
  const Word* same = nullptr;
  for (std::size_t slot = tag_of(key);; ++slot) {
    Record& record = shard.records[slot & (shard.records.size() - 1)];
    if (!record.rows) return record;
    if (!same && record.tag == tag_of(key) &&
        std::equal(key.rows, key.rows + n_words_, record.rows)) {
      same = record.rows;
    }
    if (record.rows == same) visit(record);
  }
}

void SetCache::recall(const Key& key, Size limit, Known& known) {
  Shard& shard = shards_[key.hash % kShards];
  const std::lock_guard lock(shard.mutex);
  if (shard.records.empty()) return;
  for_each_record(shard, key, [&](const Record& record) {
    known.floor =
        std::max(known.floor, std::min(record.floor, reach(record.limit, limit, split_cost_)));
    if (record.tree == kNone || record.floor >= known.best.cost) return;
    if (record.tree < kFirstTree) {
      const int splits = record.tree == kStump;
      if (splits <= limit.splits) known.best = {record.floor, {splits, splits}};
    } else if (const Attained& tree = shard.trees[record.tree - kFirstTree];
               tree.size.fits(limit)) {
      known.best = tree;
    }
  });
}

// Makes sure of room for one more record, set and tree.
bool SetCache::make_room(Shard& shard) const {
  if (!shard.memory) shard.memory.emplace(control_);
  const auto take = [&](std::size_t bytes) {
    return shard.memory->bytes() + bytes <= tuning::kSparseCacheBytes / kShards &&
           shard.memory->try_grow(bytes);
  };
  if (2 * shard.n_records >= shard.records.size()) {
    const std::size_t size = std::max<std::size_t>(64, 2 * shard.records.size());
    if (!take(size * sizeof(Record))) return false;
    Buffer<Record> old(size, Record{});
    old.swap(shard.records);
    for (const Record& record : old) {
      if (!record.rows) continue;
      std::size_t slot = record.tag;
      while (shard.records[slot & (size - 1)].rows) ++slot;
      shard.records[slot & (size - 1)] = record;
    }
    shard.memory->resize(shard.memory->bytes() - old.size() * sizeof(Record));
  }
  if (shard.sets.empty() || shard.sets.back().size() + n_words_ > shard.sets.back().capacity()) {
    const std::size_t size = n_words_ * (16 + shard.n_records / 2);
    if (!take(size * sizeof(Word))) return false;
    shard.sets.emplace_back().reserve(size);
  }
  if (shard.trees.size() == shard.trees.capacity()) {
    const std::size_t more = 16 + shard.trees.size();
    if (!take(more * (2 * sizeof(Attained) + 3 * sizeof(Subtree)))) return false;
    shard.trees.reserve(shard.trees.size() + more);
  }
  return true;
}

void SetCache::store(const Key& key, Size limit, const Known& known) {
  if (known.floor <= reach(limit, {}, split_cost_)) limit = {};
  Shard& shard = shards_[key.hash % kShards];
  const std::lock_guard lock(shard.mutex);
  if (!make_room(shard)) {
    shard.records = Buffer<Record>();
    shard.n_records = 0;
    shard.sets.clear();
    shard.trees = std::vector<Attained>();
    shard.memory.reset();
    return;
  }
  const Word* rows = nullptr;
  Record* own = nullptr;
  Record& free = for_each_record(shard, key, [&](Record& record) {
    rows = record.rows;
    if (record.limit == limit) own = &record;
  });
  if (!rows) {
    Buffer<Word>& block = shard.sets.back();
    rows = block.data() + block.size();
    block.insert(block.end(), key.rows, key.rows + n_words_);
  }
  if (!own) {
    own = &(free = {rows, 0, limit, tag_of(key), kNone});
    ++shard.n_records;
  }
  if (own->tree != kNone) return;
  own->floor = std::max(own->floor, known.floor);
  if (!known.is_exact()) return;
  if (known.best.size.splits <= 1) {
    own->tree = known.best.size.splits == 0 ? kLeaf : kStump;
  } else {
    own->tree = kFirstTree + static_cast<std::uint32_t>(shard.trees.size());
    shard.trees.push_back(known.best);
  }
}

}  // namespace paritree::sparse
