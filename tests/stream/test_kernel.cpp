// What Python's tests cannot see: memory errors, when these run under the sanitizers.
#include <cmath>
#include <random>

#include "harness.hpp"
#include "stream/ensemble.hpp"
#include "stream/learner.hpp"
#include "stream/tree/screen.hpp"
#include "stream/tree/splitter.hpp"

using namespace paritree::stream;

namespace {

// Has gaps, late categories, an id column, and a concept that flips half-way.
struct Table {
  explicit Table(std::size_t count) {
    std::mt19937 random(harness::seed);
    for (std::size_t row = 0; row < count; ++row) {
      const auto number = random() % 100;
      const auto code = static_cast<std::int32_t>(random() % (3 + row / 500)) - 1;
      numbers.push_back(random() % 10 ? static_cast<double>(number) : std::nan(""));
      codes.push_back(code);
      ids.push_back(static_cast<std::int32_t>(row));
      groups.push_back(static_cast<std::uint8_t>((random() % 150 < number) + row / 400 % 3));
      labels.push_back((number + 30 * (code & 1) + random() % 30 > 80) != (row > count / 2));
    }
    columns = {{numbers.data()}, {nullptr, codes.data()}, {}, {nullptr, ids.data()}};
  }

  Rows rows(std::size_t count, std::size_t width = 4) const {
    return {count, std::span(columns).first(width), groups.data(), labels.data()};
  }

  std::vector<double> numbers;
  std::vector<std::int32_t> codes, ids;
  std::vector<std::uint8_t> groups, labels;
  std::vector<Column> columns;
};

Options eager() {
  Options options;
  options.criterion = Criterion::kInformationGain;
  options.leaf = static_cast<LeafModel>(harness::seed % 3);
  options.drift = true;
  options.grace_period = 30;
  options.tie_threshold = 0.3;
  return options;
}

// Changes one byte and mends the checksum, so that the checks behind it are reached.
std::vector<std::uint8_t> forged(std::vector<std::uint8_t> bytes, std::mt19937& random) {
  const std::size_t body = bytes.size() - 8;
  bytes[random() % (random() % 2 ? body : 120)] ^= static_cast<std::uint8_t>(1 << random() % 8);
  std::uint64_t hash = 0xcbf29ce484222325;
  for (std::size_t at = 0; at < body; ++at) hash = (hash ^ bytes[at]) * 0x100000001b3;
  for (std::size_t at = 0; at < 8; ++at)
    bytes[body + at] = static_cast<std::uint8_t>(hash >> 8 * at);
  return bytes;
}

template <typename Kernel>
void fuzz(Kernel kernel) {
  const Table table(700);
  kernel.learn(table.rows(700, 3));
  const auto snapshot = kernel.save();
  std::mt19937 random(harness::seed);
  int refused = 0;
  constexpr int kRounds = 400;
  for (int round = 0; round < kRounds; ++round) {
    try {
      Kernel restored = Kernel::restore(forged(snapshot, random));
      restored.learn(table.rows(100));
      if constexpr (std::is_same_v<Kernel, Learner>) CHECK(!restored.nodes().empty());
    } catch (const std::invalid_argument&) {
      ++refused;
    }
  }
  CHECK(0 < refused && refused < kRounds);
}

}  // namespace

TEST(a_forged_snapshot_is_refused_or_works) {
  FOR_SEEDS(3) {
    Options options = eager();
    fuzz(Ensemble(options, 300, 2));
    options.max_disparity = 0.05;
    options.selection_rate = Range{0.2, 0.4};
    fuzz(Learner(options));
  }
}

TEST(the_screen_never_rules_out_a_gain_that_a_split_has) {
  int ruled_out = 0;
  FOR_SEEDS(400) {
    std::mt19937 random(harness::seed);
    const bool categorical = harness::seed % 2;
    Features features;
    features.widen(1);
    features.add_groups(3);
    categorical ? features.add_categorical(0) : features.add_numeric(0);
    for (int code = -1; categorical && code < 12; ++code) features.add_slot(0, code);
    Observers observers;
    observers.extend(features);
    const auto rarity = 2 + random() % 20;
    const auto shift = random() % 6;
    for (auto rows = 20 + random() % 500; rows > 0; --rows) {
      const bool label = random() % rarity == 0;
      const auto slot =
          static_cast<std::int32_t>(1 + random() % (1 + random() % 8) + label * shift);
      const Lanes numbers{static_cast<double>(slot * slot), kMissingNumber};
      observers.add({numbers, {&slot, categorical}}, label, static_cast<int>(random() % 3));
    }
    Options options;
    if (categorical || random() % 2) options.criterion = Criterion::kInformationGain;
    options.tie_threshold = 1;  // a tie takes the best split, without the screen
    const auto best = choose_split(observers, features, options);
    if (!best) continue;
    const Merit merit(options.criterion, observers.counts);
    const double gain = merit(best->branches);
    const auto is_below = [&](double limit) {
      return categorical
                 ? categorical_gain_is_below(limit, observers, features.categorical()[0].slots)
                 : numeric_gain_is_below(limit, merit.scale(), observers, 0);
    };
    CHECK(!is_below(gain));
    ruled_out += is_below(4 * gain);
  }
  CHECK(ruled_out > 100);
}

TEST(the_running_size_agrees_with_a_recount_through_drift_and_shortage) {
  FOR_SEEDS(3) {
    Options options = eager();
    options.memory_limit = 0.3;
    const Table table(35000);
    Learner learner(options);
    for (int pass = 0; pass < 2; ++pass) {
      learner.learn(table.rows(35000));
      const Summary running = learner.summary();
      const Summary recounted = Learner::restore(learner.save()).summary();
      CHECK(running.replacements > 0 && running.resting_leaves > 0);
      CHECK(running.nodes == recounted.nodes && running.bytes == recounted.bytes);
      CHECK(static_cast<double>(running.bytes) <= options.memory_limit * (1 << 20));
    }
  }
}
