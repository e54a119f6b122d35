#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <optional>

#include "search/dp/sparse/packed_rows.hpp"
#include "search/dp/sparse/size.hpp"

namespace paritree::sparse {

// Remembers what is known of sets of rows, for any number of threads. A record under one limit
// serves every other as far as it reaches. Sets are compared in full. A shard that finds no more
// memory starts afresh.
class SetCache {
 public:
  SetCache(Control& control, std::size_t n_words, RelaxedCost split_cost)
      : control_(control), n_words_(n_words), split_cost_(split_cost) {}

  struct Key {
    explicit Key(std::span<const Word> rows);

    const Word* rows;
    std::uint64_t hash;
  };

  // Improves `known` by the set's records.
  void recall(const Key& key, Size limit, Known& known);
  void store(const Key& key, Size limit, const Known& known);

 private:
  static constexpr std::size_t kShards = 8;
  // A record's `tree` is one of these, or above them an index into its shard's trees.
  enum : std::uint32_t { kNone, kLeaf, kStump, kFirstTree };

  struct Record {
    const Word* rows = nullptr;
    RelaxedCost floor = 0;
    Size limit = {};
    std::uint32_t tag = 0;
    std::uint32_t tree = kNone;  // if the floor is attained
  };
  struct Shard {
    std::mutex mutex;
    Buffer<Record> records;
    std::size_t n_records = 0;
    std::vector<Buffer<Word>> sets;  // in blocks, which never move
    std::vector<Attained> trees;
    std::optional<Reservation> memory;
  };

  template <class Visit>
  Record& for_each_record(Shard& shard, const Key& key, Visit visit) const;
  bool make_room(Shard& shard) const;

  Control& control_;
  std::size_t n_words_;
  RelaxedCost split_cost_;
  std::array<Shard, kShards> shards_;
};

}  // namespace paritree::sparse
