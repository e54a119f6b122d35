// Named tests and checks, with no dependency, so that the engine is tested wherever it builds.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace harness {

struct Test {
  const char* name;
  void (*run)();
};

inline std::vector<Test>& tests() {
  static std::vector<Test> all;
  return all;
}

// The seed in use, for the failure message.
inline unsigned seed = 0;

}  // namespace harness

#define TEST(name)                                                                        \
  static void name();                                                                     \
  static const bool name##_is_listed = (harness::tests().push_back({#name, name}), true); \
  static void name()

#define CHECK(...)    \
  if (!(__VA_ARGS__)) \
  throw std::runtime_error(__FILE__ ":" + std::to_string(__LINE__) + ": " #__VA_ARGS__)

// ENGINE_TEST_ROUNDS multiplies the number of seeds, for a longer soak.
unsigned seeds_for(unsigned usual);
#define FOR_SEEDS(usual) for (harness::seed = 0; harness::seed < seeds_for(usual); ++harness::seed)
