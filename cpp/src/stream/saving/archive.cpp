#include "stream/saving/archive.hpp"

#include <algorithm>
#include <string>

namespace paritree::stream {
namespace {

constexpr std::size_t kHeaderBytes = Magic{}.size() + 1;
constexpr std::size_t kChecksumBytes = 8;

// FNV-1a, little-endian.
std::array<std::uint8_t, kChecksumBytes> checksum(std::span<const std::uint8_t> bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const std::uint8_t byte : bytes) hash = (hash ^ byte) * 0x100000001b3;
  std::array<std::uint8_t, kChecksumBytes> sum{};
  for (std::size_t at = 0; at < sum.size(); ++at)
    sum[at] = static_cast<std::uint8_t>(hash >> 8 * at);
  return sum;
}

}  // namespace

Writer::Writer(const Magic& magic) : bytes_(magic.begin(), magic.end()) {
  bytes_.push_back(kVersion);
}

std::vector<std::uint8_t> Writer::finish() {
  const auto sum = checksum(bytes_);
  bytes_.insert(bytes_.end(), sum.begin(), sum.end());
  return std::move(bytes_);
}

Reader::Reader(const Magic& magic, std::span<const std::uint8_t> snapshot) {
  if (snapshot.size() < kHeaderBytes + kChecksumBytes ||
      !std::equal(magic.begin(), magic.end(), snapshot.begin())) {
    throw std::invalid_argument("These bytes are not a stream's saved state.");
  }
  version_ = snapshot[magic.size()];
  if (version_ > kVersion) {
    throw std::invalid_argument("The stream was saved in format " + std::to_string(version_) +
                                ", which is newer than this paritree. Upgrade paritree.");
  }
  const auto body = snapshot.first(snapshot.size() - kChecksumBytes);
  const auto sum = checksum(body);
  if (!std::equal(sum.begin(), sum.end(), snapshot.last(kChecksumBytes).begin())) refuse_snapshot();
  rest_ = body.subspan(kHeaderBytes);
}

}  // namespace paritree::stream
