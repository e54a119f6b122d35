#include "core/exact/big_int.hpp"

#include <bit>

namespace paritree {

BigInt::BigInt(std::int64_t value) {
  limbs_.fill(value < 0 ? ~0u : 0u);
  limbs_[0] = static_cast<std::uint32_t>(value);
  limbs_[1] = static_cast<std::uint32_t>(value >> 32);
}

std::int64_t BigInt::to_int64() const {
  return static_cast<std::int64_t>(std::uint64_t{limbs_[1]} << 32 | limbs_[0]);
}

double BigInt::to_double() const {
  if (is_negative()) return -(-*this).to_double();
  double value = 0;
  for (int i = kLimbs - 1; i >= 0; --i) value = value * 4294967296.0 + limbs_[i];
  return value;
}

int BigInt::bit_length() const {
  int top = kLimbs - 1;
  while (top > 0 && limbs_[top] == 0) --top;
  return 32 * top + static_cast<int>(std::bit_width(limbs_[top]));
}

BigInt BigInt::operator-() const {
  BigInt inverse;
  for (int i = 0; i < kLimbs; ++i) inverse.limbs_[i] = ~limbs_[i];
  return inverse += 1;
}

BigInt BigInt::operator<<(int bits) const {
  BigInt shifted;
  for (int to = bits / 32, from = 0; to < kLimbs; ++to, ++from) {
    const std::uint64_t pair = std::uint64_t{limbs_[from]} << 32 | (from ? limbs_[from - 1] : 0);
    shifted.limbs_[to] = static_cast<std::uint32_t>(pair >> (32 - bits % 32));
  }
  return shifted;
}

BigInt& BigInt::operator+=(const BigInt& other) {
  std::uint64_t carry = 0;
  for (int i = 0; i < kLimbs; ++i, carry >>= 32) {
    carry += std::uint64_t{limbs_[i]} + other.limbs_[i];
    limbs_[i] = static_cast<std::uint32_t>(carry);
  }
  return *this;
}

BigInt operator*(const BigInt& a, const BigInt& b) {
  BigInt product;
  for (int i = 0; i < BigInt::kLimbs; ++i) {
    if (a.limbs_[i] == 0) continue;
    std::uint64_t carry = 0;
    for (int j = 0; i + j < BigInt::kLimbs; ++j, carry >>= 32) {
      carry += std::uint64_t{a.limbs_[i]} * b.limbs_[j] + product.limbs_[i + j];
      product.limbs_[i + j] = static_cast<std::uint32_t>(carry);
    }
  }
  return product;
}

BigInt floor_div(const BigInt& dividend, const BigInt& divisor) {
  if (dividend.is_negative()) return -floor_div(divisor - 1 - dividend, divisor);
  if (dividend.fits_int64() && divisor.fits_int64()) {
    return dividend.to_int64() / divisor.to_int64();
  }
  BigInt quotient;
  BigInt rest = dividend;
  for (int bit = dividend.bit_length() - divisor.bit_length(); bit >= 0; --bit) {
    const BigInt part = divisor << bit;
    if (part > rest) continue;
    rest += -part;
    quotient.limbs_[bit / 32] |= 1u << bit % 32;
  }
  return quotient;
}

std::strong_ordering operator<=>(const BigInt& a, const BigInt& b) {
  if (a.is_negative() != b.is_negative()) return b.is_negative() <=> a.is_negative();
  int top = BigInt::kLimbs - 1;
  while (top > 0 && a.limbs_[top] == b.limbs_[top]) --top;
  return a.limbs_[top] <=> b.limbs_[top];
}

}  // namespace paritree
