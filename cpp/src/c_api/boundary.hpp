// What every C function does at the boundary: check the arguments, and let no exception out.
#pragma once

#include <optional>
#include <span>
#include <stdexcept>
#include <string>

#include "core/require.hpp"
#include "paritree/paritree.h"

namespace paritree::c_api {

using paritree::require;

// A failure that has a code of its own.
struct Failure : std::runtime_error {
  Failure(paritree_code kind, const std::string& message) : runtime_error(message), code(kind) {}

  paritree_code code;
};

// Keeps the message of the exception being handled for paritree_last_error, and gives its code.
paritree_code report_exception() noexcept;

template <class Work>
paritree_code guarded(Work work) noexcept {
  try {
    work();
    return PARITREE_OK;
  } catch (...) {
    return report_exception();
  }
}

template <class Value>
Value& required(Value* pointer, const char* name) {
  if (!pointer) throw std::invalid_argument(std::string(name) + " must not be NULL.");
  return *pointer;
}

// Each struct has had one size so far. One that grows must go on accepting its earlier sizes,
// with defaults for the fields that they lack.
void check_struct_size(std::size_t given, std::size_t known, const char* name);

template <class Struct>
Struct& sized(Struct* pointer, const char* name) {
  check_struct_size(required(pointer, name).struct_size, sizeof(Struct), name);
  return *pointer;
}

template <class Struct>
paritree_code write_defaults(Struct* target, std::size_t size, const Struct& defaults,
                             const char* name = "options") noexcept {
  return guarded([&] {
    check_struct_size(size, sizeof(Struct), name);
    required(target, name) = defaults;
  });
}

// One of the header's constants, which are numbered as the engine's enumerators up to `last`.
template <class Enum>
Enum choice(std::int32_t value, Enum last, const char* name) {
  if (value < 0 || value > static_cast<std::int32_t>(last)) {
    throw std::invalid_argument(std::string(name) + " cannot be " + std::to_string(value) +
                                ". Use one of its constants in paritree.h.");
  }
  return static_cast<Enum>(value);
}

std::optional<double> unless_none(double value);

// Refuses a count that no real buffer has, such as a negative one that was cast to size_t.
void check_count(std::size_t count, const char* name);

// The data's columns, once its size and counts are checked.
std::span<const paritree_column> columns_of(const paritree_data* data);

}  // namespace paritree::c_api
