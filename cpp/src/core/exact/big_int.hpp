#pragma once

#include <array>
#include <compare>
#include <cstdint>

namespace paritree {

// A signed 256-bit integer: wide enough for a product of four group weights. It is written out
// because not every compiler has a 128-bit type.
class BigInt {
 public:
  BigInt(std::int64_t value = 0);

  bool is_negative() const { return (limbs_.back() >> 31) != 0; }
  bool fits_int64() const { return *this == BigInt(to_int64()); }
  std::int64_t to_int64() const;
  double to_double() const;

  BigInt operator-() const;
  BigInt operator<<(int bits) const;
  BigInt& operator+=(const BigInt& other);
  friend BigInt operator+(BigInt a, const BigInt& b) { return a += b; }
  friend BigInt operator-(BigInt a, const BigInt& b) { return a += -b; }
  friend BigInt operator*(const BigInt& a, const BigInt& b);
  // Rounds towards minus infinity. The divisor is positive.
  friend BigInt floor_div(const BigInt& dividend, const BigInt& divisor);
  friend BigInt ceil_div(const BigInt& a, const BigInt& b) { return -floor_div(-a, b); }
  friend bool operator==(const BigInt&, const BigInt&) = default;
  friend std::strong_ordering operator<=>(const BigInt& a, const BigInt& b);

 private:
  static constexpr int kLimbs = 8;
  int bit_length() const;
  std::array<std::uint32_t, kLimbs> limbs_;  // two's complement, least significant first
};

}  // namespace paritree
