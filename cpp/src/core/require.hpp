#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace paritree {

inline void require(bool condition, std::string_view message) {
  if (!condition) throw std::invalid_argument(std::string(message));
}

}  // namespace paritree
