#include <algorithm>
#include <array>
#include <functional>

#include "core/exact/fraction.hpp"
#include "core/polish.hpp"
#include "harness.hpp"
#include "tables.hpp"

using namespace paritree;

TEST(big_division_undoes_multiplication) {
  FOR_SEEDS(200) {
    std::mt19937_64 random(harness::seed);
    const auto any = [&] { return static_cast<std::int64_t>(random()) >> random() % 60; };
    const auto positive = [&] {
      return static_cast<std::int64_t>(random() >> (2 + random() % 60)) + 1;
    };
    const BigInt quotient = BigInt(any()) * any();
    const BigInt divisor = BigInt(positive()) * positive();
    CHECK(floor_div(quotient * divisor, divisor) == quotient);
    CHECK(floor_div(quotient * divisor - 1, divisor) == quotient - 1);
    CHECK(ceil_div(quotient * divisor + 1, divisor) == quotient + 1);
    CHECK((quotient << 45) == quotient * (std::int64_t{1} << 45));
    CHECK(quotient - divisor < quotient);
  }
}

TEST(a_bound_is_its_nearest_fraction) {
  const auto is = [](double value, int numerator, int denominator) {
    const Fraction fraction = nearest_fraction(value);
    return fraction.numerator == numerator && fraction.denominator == denominator;
  };
  CHECK(is(0.05, 1, 20) && is(2.0 / 3, 2, 3) && is(0, 0, 1) && is(1, 1, 1));
  CHECK(is(3.141592653589793, 3126535, 995207));
  CHECK(is(4e-7, 0, 1) && is(6e-7, 1, 1000000));
}

TEST(a_threshold_is_the_roundest_that_separates) {
  CHECK(roundest_between(3, 4) == 3);
  CHECK(roundest_between(4.7, 5.3) == 5);
  CHECK(roundest_between(0.28, 0.31) == 0.3);
  CHECK(roundest_between(6849, 7298) == 7000);
  CHECK(roundest_between(-17, -9) == -10);
  CHECK(roundest_between(-1, 0) == -1);
  CHECK(roundest_between(-2, 5) == 0);
  CHECK(roundest_between(1.1, std::nextafter(1.1, 2)) == 1.1);
  CHECK(roundest_between(1.2e308, 1.7e308) < 1.7e308);
}

TEST(ranks_follow_the_values) {
  FOR_SEEDS(12) {
    Maker maker(harness::seed);
    const double step = std::array{1.0, 1e9, 0.37, 0x1p-50}[harness::seed % 4];
    std::vector<double> cells(harness::seed % 3 ? 2000 : 50);
    for (double& cell : cells) cell = maker.one_in(9) ? NAN : 1 + (maker.below(900) - 400) * step;
    const ColumnView view{cells.data(), nullptr};
    const Table table({&view, 1}, cells.size());
    const CodedColumn& column = table.column(0);
    CHECK(std::adjacent_find(column.values.begin(), column.values.end(), std::greater_equal()) ==
          column.values.end());
    for (std::size_t row = 0; row < cells.size(); ++row) {
      const int rank = column.ranks[row];
      CHECK(std::isnan(cells[row]) ? rank == column.missing_rank()
                                   : column.values.at(rank) == cells[row]);
    }
  }
}
