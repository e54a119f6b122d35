#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "search/data/node_data.hpp"

namespace paritree {

// A short path, packed so that extending it allocates nothing. A longer one has no key.
class PathKey {
 public:
  using Tests = std::array<std::uint64_t, 4>;

  PathKey() = default;
  PathKey(const Path& path) : size_(path.tests().size()) {
    for (std::size_t i = 0; is_valid() && i < size_; ++i)
      tests_[i] = pack(path.tests()[i].split, path.tests()[i].side);
  }

  // As Path::with.
  PathKey with(Split split, bool categorical, Side side) const {
    if (!is_valid()) return *this;
    const std::uint64_t added = pack(split, side);
    PathKey key;
    for (std::size_t i = 0; i < size_; ++i) {
      const bool implied = tests_[i] >> 32 == added >> 32 &&
                           (categorical ? side == kLeft : (tests_[i] & 1) == (added & 1));
      if (!implied) key.tests_[key.size_++] = tests_[i];
    }
    std::size_t at = key.size_++;
    if (!key.is_valid()) return key;
    for (; at > 0 && key.tests_[at - 1] > added; --at) key.tests_[at] = key.tests_[at - 1];
    key.tests_[at] = added;
    return key;
  }

  bool is_valid() const { return size_ <= tests_.size(); }
  const Tests& tests() const { return tests_; }

 private:
  static std::uint64_t pack(Split split, Side side) {
    return static_cast<std::uint64_t>(split.feature + 1) << 32 |
           static_cast<std::uint64_t>(split.code) << 1 | static_cast<unsigned>(side);
  }

  Tests tests_{};
  std::size_t size_ = 0;
};

// Remembers a value for a (path, depth), for any number of threads. It may forget: a new entry
// takes the place of a colliding one, and the table stops growing when memory is short. Keys are
// compared in full, so what it returns is never another node's.
template <class Value>
class PathCache {
 public:
  PathCache(Control& control, std::size_t most_entries)
      : control_(control), most_per_shard_(most_entries / kShards) {}

  std::optional<Value> find(const PathKey& path, int depth) {
    const std::optional<Key> key = make_key(path, depth);
    if (!key) return std::nullopt;
    Shard& shard = shards_[key->hash % kShards];
    const std::lock_guard lock(shard.mutex);
    if (shard.entries.empty()) return std::nullopt;
    const Entry& entry = shard.place(*key);
    return entry.key == *key ? std::optional(entry.value) : std::nullopt;
  }

  void store(const PathKey& path, int depth, Value value) {
    const std::optional<Key> key = make_key(path, depth);
    if (!key) return;
    Shard& shard = shards_[key->hash % kShards];
    const std::lock_guard lock(shard.mutex);
    if (4 * shard.stores++ >= shard.entries.size()) grow(shard);
    if (!shard.entries.empty()) shard.put({*key, std::move(value)});
  }

 private:
  static constexpr std::size_t kShards = 16;

  struct Key {
    std::uint32_t hash = 0;
    std::int32_t depth = -1;
    PathKey::Tests tests{};
    bool operator==(const Key&) const = default;
  };
  struct Entry {
    Key key;
    Value value;
  };
  struct Shard {
    std::mutex mutex;
    std::vector<Entry> entries;
    std::size_t stores = 0;
    std::optional<Reservation> memory;

    // The key's own entry among its two, or else the shallower, which cost less to find.
    Entry& place(const Key& key) {
      Entry* pair = &entries[key.hash / kShards * 2 & (entries.size() - 1)];
      return pair[pair[1].key == key ||
                  (pair[0].key != key && pair[1].key.depth < pair[0].key.depth)];
    }
    void put(Entry entry) {
      Entry& old = place(entry.key);
      if (old.key.depth <= entry.key.depth) old = std::move(entry);
    }
  };

  static std::optional<Key> make_key(const PathKey& path, int depth) {
    if (!path.is_valid()) return std::nullopt;
    Key key{0, depth, path.tests()};
    std::uint64_t hash = depth;
    for (const std::uint64_t test : key.tests)
      hash = (hash ^ hash >> 29 ^ test) * 0x9E3779B97F4A7C15;
    key.hash = static_cast<std::uint32_t>((hash ^ hash >> 32) * 0x9E3779B97F4A7C15 >> 32);
    return key;
  }

  void grow(Shard& shard) {
    const std::size_t size = std::max<std::size_t>(16, 2 * shard.entries.size());
    if (!shard.memory) shard.memory.emplace(control_);
    if (size > most_per_shard_ || !shard.memory->try_grow(size * sizeof(Entry))) return;
    std::vector<Entry> old(size);
    old.swap(shard.entries);
    for (Entry& entry : old) {
      if (entry.key.depth >= 0) shard.put(std::move(entry));
    }
  }

  Control& control_;
  std::size_t most_per_shard_;
  std::array<Shard, kShards> shards_;
};

}  // namespace paritree
