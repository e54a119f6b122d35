#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <span>
#include <stdexcept>
#include <vector>

#include "stream/options.hpp"

// A writer and a reader with the same methods, so that one function states the layout for both.
// A snapshot is a magic, the format version, the fields, and a checksum of all that.
// Every field is a little-endian base-128 integer, which makes the many small counts short.
namespace paritree::stream {

using Magic = std::array<std::uint8_t, 4>;

// Version 1 had two groups, no selection rate, and a controller that kept counts at each leaf.
// Version 2 also had the sums by which its controller limited the accuracy that it spent.
inline constexpr std::uint8_t kVersion = 3;
inline constexpr std::uint64_t kMaxInteger = std::numeric_limits<std::int64_t>::max();
inline constexpr double kMaxReal = std::numeric_limits<double>::max();
inline constexpr double kMaxRows = 1e18;

[[noreturn]] inline void refuse_snapshot() {
  throw std::invalid_argument("The stream's saved state is damaged. Restore it from a copy.");
}

// Puts a double's sign and exponent in the low bytes; a whole number's high bytes are then zero.
inline std::uint64_t reverse_bytes(std::uint64_t word) {
  std::uint64_t reversed = 0;
  for (int byte = 0; byte < 8; ++byte, word >>= 8) reversed = reversed << 8 | (word & 0xff);
  return reversed;
}

class Writer {
 public:
  static constexpr bool kReads = false;

  explicit Writer(const Magic& magic);
  std::vector<std::uint8_t> finish();
  int version() const { return kVersion; }

  template <typename T>
  void integer(const T& value, std::uint64_t /*most*/) {
    put(static_cast<std::uint64_t>(value));
  }
  void real(const double& value, double /*least*/, double /*most*/) {
    put(reverse_bytes(std::bit_cast<std::uint64_t>(value)));
  }
  void nested(std::span<const std::uint8_t> snapshot) {
    put(snapshot.size());
    bytes_.insert(bytes_.end(), snapshot.begin(), snapshot.end());
  }
  void require(bool) const {}
  void expect_fields(std::size_t) const {}

 private:
  void put(std::uint64_t word) {
    for (; word >= 0x80; word >>= 7) bytes_.push_back(static_cast<std::uint8_t>(word | 0x80));
    bytes_.push_back(static_cast<std::uint8_t>(word));
  }

  std::vector<std::uint8_t> bytes_;
};

// Refuses any field outside the range given for it.
class Reader {
 public:
  static constexpr bool kReads = true;

  Reader(const Magic& magic, std::span<const std::uint8_t> snapshot);
  int version() const { return version_; }

  template <typename T>
  void integer(T& value, std::uint64_t most) {
    const std::uint64_t word = take();
    require(word <= most);
    value = static_cast<T>(word);
  }
  void real(double& value, double least, double most) {
    value = std::bit_cast<double>(reverse_bytes(take()));
    require(value >= least && value <= most);
  }
  std::span<const std::uint8_t> nested() {
    const std::uint64_t size = take();
    require(size <= rest_.size());
    const auto snapshot = rest_.first(static_cast<std::size_t>(size));
    rest_ = rest_.subspan(snapshot.size());
    return snapshot;
  }
  void require(bool holds) const {
    if (!holds) refuse_snapshot();
  }
  // Call before allocating for fields to come, so that memory stays in proportion to the input.
  void expect_fields(std::size_t fields) const { require(fields <= rest_.size()); }
  bool done() const { return rest_.empty(); }

 private:
  std::uint64_t take() {
    std::uint64_t word = 0;
    for (int shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
      const std::uint8_t byte = rest_.front();
      rest_ = rest_.subspan(1);
      word |= static_cast<std::uint64_t>(byte & 0x7f) << shift;
      if (byte < 0x80) return word;
    }
    refuse_snapshot();
  }

  int version_;
  std::span<const std::uint8_t> rest_;
};

template <typename Archive, typename... Counts>
void counts(Archive& archive, Counts&... values) {
  (archive.real(values, 0, kMaxRows), ...);
}

// Passes over fields that were last written before version `since`.
template <typename Archive>
void retired(Archive& archive, int since, int fields) {
  double value = 0;
  while (archive.version() < since && fields-- > 0) archive.real(value, -kMaxRows, kMaxRows);
}

template <typename Archive>
void transfer(Archive& archive, Options& options) {
  archive.integer(options.criterion, 2);
  archive.integer(options.leaf, 2);
  archive.integer(options.control, 1);
  double bound = options.max_disparity.value_or(-1);
  archive.real(bound, -1, 1);
  if (bound >= 0) options.max_disparity = bound;
  archive.integer(options.drift, 1);
  archive.integer(options.horizon, kMaxInteger);
  archive.integer(options.grace_period, kMaxInteger);
  counts(archive, options.memory_limit, options.delta, options.tie_threshold);
  if (archive.version() < 2) return;
  Range rate = options.selection_rate.value_or(Range{-1, -1});
  archive.real(rate.low, -1, 1);
  archive.real(rate.high, -1, 1);
  if (rate.low >= 0) options.selection_rate = rate;
}

}  // namespace paritree::stream
