// The kernel that bounds the stumps on coarse bins. See table.hpp.
#pragma once

#include "simd/kernels.hpp"

namespace paritree::simd {
namespace {

template <class V, class Lane = typename V::Lane>
class CoarseLoop {
 public:
  static CoarseSides scan(const CoarseScan<Lane>& scan) {
    return scan.subtracts ? run<true>(scan) : run<false>(scan);
  }

 private:
  static constexpr int kLanes = V::kLanes;
  using Vector = decltype(V::broadcast(0));

  template <bool kSubtracts>
  PARITREE_TARGET static Vector fallen(Vector from, Vector fall) {
    return kSubtracts ? V::sub(from, fall) : V::add(from, fall);
  }

  // The extremes of each lane's running sum: between its bins, and at the worst within them.
  struct Extremes {
    Vector sum, low, high, lowest, highest;

    template <bool kSubtracts>
    PARITREE_TARGET void step(Vector rise, Vector fall, const std::int8_t* divisible) {
      lowest = V::min(lowest, fallen<kSubtracts>(sum, V::masked(fall, divisible)));
      highest = V::max(highest, V::add(sum, V::masked(rise, divisible)));
      sum = V::add(sum, fallen<kSubtracts>(rise, fall));
      low = V::min(low, sum);
      high = V::max(high, sum);
    }

    PARITREE_TARGET void finish(Vector total, Vector& attained, Vector& possible, Lane* out) const {
      const Vector before = V::sum_of_earlier_lanes(sum);
      const Vector after = V::sub(total, before);
      const Vector bound = V::min(V::add(before, lowest), V::sub(after, highest));
      attained = V::min(attained, V::min(V::add(before, low), V::sub(after, high)));
      possible = V::min(possible, bound);
      V::store(out, before);
      V::store(out + kLanes, bound);
    }
  };

  template <bool kSubtracts>
  PARITREE_TARGET static CoarseSides run(const CoarseScan<Lane>& given) {
    const CoarseScan<Lane> scan = given;
    const Vector zero = V::broadcast(0);
    Vector part_attained = zero, rest_attained = zero, part_possible = zero, rest_possible = zero;
    Lane* out = scan.out;
    std::size_t at = 0;
    for (const std::size_t end : scan.ends) {
      Extremes part{zero, zero, zero, zero, zero}, rest = part;
      for (; at < end; at += kLanes) {
        const Vector rise = V::load(scan.part + scan.rises + at);
        const Vector fall = V::load(scan.part + scan.falls + at);
        part.template step<kSubtracts>(rise, fall, scan.divisible + at);
        rest.template step<kSubtracts>(V::sub(V::load(scan.whole + scan.rises + at), rise),
                                       V::sub(V::load(scan.whole + scan.falls + at), fall),
                                       scan.divisible + at);
      }
      part.finish(V::broadcast(scan.totals[0]), part_attained, part_possible, out);
      rest.finish(V::broadcast(scan.totals[1]), rest_attained, rest_possible, out + 2 * kLanes);
      out += 4 * kLanes;
    }
    return {{V::least(part_attained), V::least(rest_attained)},
            {V::least(part_possible), V::least(rest_possible)}};
  }
};

}  // namespace
}  // namespace paritree::simd
