#include <stdexcept>

#include "search/search.hpp"
namespace paritree {
Outcome search(const Problem&, const SearchOptions&) {
  throw std::runtime_error("search lands soon");
}
std::vector<Outcome> frontier(const Problem&, const SearchOptions&) {
  throw std::runtime_error("frontier lands soon");
}
}  // namespace paritree
