// What every C function does at the boundary: check the arguments, and let no exception out.
#pragma once

#include <cstddef>
#include <cstring>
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

// Refuses a count that no real buffer has, such as a negative one that was cast to size_t.
void check_count(std::size_t count, const std::string& name);

template <class Value>
std::span<const Value> entries(const Value* first, std::size_t count, const char* name) {
  check_count(count, "The length of " + std::string(name));
  return {count ? &required(first, name) : nullptr, count};
}

// The size that a struct had before it grew. Programs built then must go on working.
template <class Struct>
constexpr std::size_t kEarlierSize = sizeof(Struct);
template <>
inline constexpr std::size_t kEarlierSize<paritree_fit_options> =
    offsetof(paritree_fit_options, work_limit);
template <>
inline constexpr std::size_t kEarlierSize<paritree_result> = offsetof(paritree_result, work);
template <>
inline constexpr std::size_t kEarlierSize<paritree_policy> =
    offsetof(paritree_policy, category_sets);
template <>
inline constexpr std::size_t kEarlierSize<paritree_stream_options> =
    offsetof(paritree_stream_options, min_selection_rate);

template <class Struct>
void check_size(std::size_t size, const char* name) {
  if (size == sizeof(Struct) || size == kEarlierSize<Struct>) return;
  throw std::invalid_argument(
      "The struct_size of " + std::string(name) + " is " + std::to_string(size) +
      ", but this library knows " + std::to_string(sizeof(Struct)) +
      ". Set it to sizeof the struct, and use a library no older than the header.");
}

// A copy of the caller's struct, with defaults for the fields that it lacks.
template <class Struct>
Struct read(const Struct* given, const char* name, Struct defaults = {}) {
  std::size_t size = 0;
  require(given, std::string(name) + " must not be NULL.");
  std::memcpy(&size, static_cast<const void*>(given), sizeof size);
  check_size<Struct>(size, name);
  std::memcpy(&defaults, static_cast<const void*>(given), size);
  return defaults;
}

// Writes the fields that a struct of this size has.
template <class Struct>
void write(Struct* target, std::size_t size, Struct values, const char* name) {
  require(target, std::string(name) + " must not be NULL.");
  check_size<Struct>(values.struct_size = size, name);
  std::memcpy(target, &values, size);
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

// The data's columns, once its size and counts are checked.
std::span<const paritree_column> columns_of(const paritree_data* data);

}  // namespace paritree::c_api
