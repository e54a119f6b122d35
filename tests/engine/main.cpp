#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include "harness.hpp"

unsigned seeds_for(unsigned usual) {
  const char* rounds = std::getenv("ENGINE_TEST_ROUNDS");
  return usual * (rounds ? std::atoi(rounds) : 1);
}

// With an argument, runs only the tests whose names contain it.
int main(int argc, char** argv) {
  int passed = 0;
  int failed = 0;
  for (const harness::Test& test : harness::tests()) {
    if (argc > 1 && !std::strstr(test.name, argv[1])) continue;
    const std::clock_t start = std::clock();
    try {
      test.run();
      ++passed;
    } catch (const std::exception& error) {
      std::printf("%s failed at seed %u: %s\n", test.name, harness::seed, error.what());
      ++failed;
    }
    const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    if (seconds > 1) std::printf("%s took %.1f s\n", test.name, seconds);
  }
  std::printf("%d passed, %d failed\n", passed, failed);
  return failed > 0 || passed == 0;
}
