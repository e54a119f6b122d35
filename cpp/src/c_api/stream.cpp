#include <algorithm>
#include <cstring>
#include <vector>

#include "c_api/boundary.hpp"
#include "stream/learner.hpp"

using namespace paritree::c_api;
namespace engine = paritree::stream;

struct paritree_stream {
  engine::Learner learner;
};

namespace {

paritree_stream_options default_stream_options() noexcept {
  const engine::Options defaults;
  return {sizeof(paritree_stream_options),
          static_cast<std::int32_t>(defaults.criterion),
          static_cast<std::int32_t>(defaults.leaf),
          static_cast<std::int32_t>(defaults.control),
          defaults.drift,
          defaults.max_disparity.value_or(PARITREE_NONE),
          defaults.memory_limit,
          defaults.horizon,
          defaults.grace_period,
          defaults.delta,
          defaults.tie_threshold,
          0,
          1};
}

engine::Options read_options(const paritree_stream_options* own) {
  const paritree_stream_options given = read(own, "options", default_stream_options());
  engine::Options options;
  options.criterion = choice(given.criterion, engine::Criterion::kKamiran, "criterion");
  options.leaf = choice(given.leaf, engine::LeafModel::kLogistic, "leaf");
  options.control = choice(given.control, engine::ControlBy::kGroup, "control");
  options.drift = given.drift != 0;
  options.max_disparity = unless_none(given.max_disparity);
  options.memory_limit = given.memory_limit;
  options.horizon = given.horizon;
  options.grace_period = given.grace_period;
  options.delta = given.delta;
  options.tie_threshold = given.tie_threshold;
  if (given.min_selection_rate != 0 || given.max_selection_rate != 1) {
    options.selection_rate = {given.min_selection_rate, given.max_selection_rate};
  }
  return options;
}

// Empty for NULL.
std::vector<std::uint8_t> narrow(const std::int32_t* values, std::size_t count, std::int32_t most,
                                 const char* error) {
  if (!values) return {};
  require(std::all_of(values, values + count, [most](auto v) { return v >= 0 && v <= most; }),
          error);
  return {values, values + count};
}

// Gives `use` the batch in the engine's form, and widens the decisions that it makes.
template <class Use>
void with_rows(const paritree_data* data, bool labelled, std::int32_t* decisions,
               double* probabilities, Use use) {
  std::vector<engine::Column> columns;
  for (const paritree_column& column : columns_of(data)) {
    require(!column.numbers || !column.codes, "A column cannot have both numbers and codes.");
    columns.push_back({column.numbers, column.codes});
  }
  require(!data->weights, "A stream takes no weights. Leave them NULL.");
  const std::size_t count = data->n_rows;
  const auto groups = narrow(data->groups, count, engine::kMaxGroups - 1,
                             "A stream's groups must be from 0 to 255.");
  const auto labels =
      narrow(labelled ? data->labels : nullptr, count, 1, "A stream's labels must be 0 or 1.");
  std::vector<std::uint8_t> decided(decisions ? count : 0);
  const auto unless_empty = [](auto& values) { return values.empty() ? nullptr : values.data(); };
  use(engine::Rows{count, columns, unless_empty(groups), unless_empty(labels)},
      engine::Answers{unless_empty(decided), probabilities});
  std::copy(decided.begin(), decided.end(), decisions);
}

}  // namespace

paritree_code paritree_stream_options_init(paritree_stream_options* options, size_t size) {
  return guarded([&] { write(options, size, default_stream_options(), "options"); });
}

paritree_code paritree_stream_create(const paritree_stream_options* options,
                                     paritree_stream** stream) {
  return guarded([&] {
    required(stream, "stream") = nullptr;
    const auto chosen = options ? read_options(options) : engine::Options{};
    *stream = new paritree_stream{engine::Learner(chosen)};
  });
}

paritree_code paritree_stream_learn(paritree_stream* stream, const paritree_data* data,
                                    int32_t* decisions) {
  return guarded([&] {
    engine::Learner& learner = required(stream, "stream").learner;
    with_rows(data, true, decisions, nullptr,
              [&](const auto& rows, const auto& answers) { learner.learn(rows, answers); });
  });
}

paritree_code paritree_stream_decide(paritree_stream* stream, const paritree_data* data,
                                     int32_t* decisions) {
  return guarded([&] {
    engine::Learner& learner = required(stream, "stream").learner;
    with_rows(data, false, &required(decisions, "decisions"), nullptr,
              [&](const auto& rows, const auto& answers) { learner.decide(rows, answers); });
  });
}

paritree_code paritree_stream_observe(paritree_stream* stream, const paritree_data* data) {
  return guarded([&] {
    engine::Learner& learner = required(stream, "stream").learner;
    with_rows(data, true, nullptr, nullptr,
              [&](const auto& rows, const auto&) { learner.observe(rows); });
  });
}

paritree_code paritree_stream_count_group(const paritree_stream* stream, int32_t group,
                                          int64_t* decided, int64_t* selected) {
  return guarded([&] {
    auto outcomes = required(stream, "stream").learner.summary().outcomes;
    outcomes.resize(engine::kMaxGroups);
    require(group >= 0 && group < std::ssize(outcomes), "group must be from 0 to 255.");
    const auto [no, yes] = outcomes[group].decided;
    required(decided, "decided") = no + yes;
    required(selected, "selected") = yes;
  });
}

paritree_code paritree_stream_predict(const paritree_stream* stream, const paritree_data* data,
                                      int32_t* decisions, double* probabilities) {
  return guarded([&] {
    const engine::Learner& learner = required(stream, "stream").learner;
    with_rows(data, false, decisions, probabilities,
              [&](const auto& rows, const auto& answers) { learner.predict(rows, answers); });
  });
}

paritree_code paritree_stream_summarize(const paritree_stream* stream,
                                        paritree_stream_summary* summary) {
  return guarded([&] {
    const engine::Summary found = required(stream, "stream").learner.summary();
    read(summary, "summary");
    summary->rows = found.rows;
    summary->nodes = found.nodes;
    summary->leaves = found.leaves;
    summary->bytes = found.bytes;
    for (std::size_t group = 0; group < 2; ++group) {
      const auto& scored = found.outcomes[group].scored;
      static_assert(sizeof summary->outcomes[group] == sizeof scored);
      std::memcpy(summary->outcomes[group], scored.data(), sizeof scored);
    }
    summary->disparity = found.disparity;
  });
}

paritree_code paritree_stream_save(const paritree_stream* stream, void* buffer, size_t capacity,
                                   size_t* size) {
  return guarded([&] {
    const std::vector<std::uint8_t> snapshot = required(stream, "stream").learner.save();
    required(size, "size") = snapshot.size();
    if (!buffer) return;
    require(capacity >= snapshot.size(), "The buffer is too small: *size holds the bytes needed.");
    std::memcpy(buffer, snapshot.data(), snapshot.size());
  });
}

paritree_code paritree_stream_restore(const void* buffer, size_t size, paritree_stream** stream) {
  return guarded([&] {
    required(stream, "stream") = nullptr;
    require(size <= PTRDIFF_MAX, "size is larger than any buffer.");
    const auto& first = required(static_cast<const std::uint8_t*>(buffer), "buffer");
    *stream = new paritree_stream{engine::Learner::restore({&first, size})};
  });
}

void paritree_stream_free(paritree_stream* stream) { delete stream; }
