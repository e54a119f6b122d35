# The batch engine: the cell form, the kernels and the exact search.
file(GLOB_RECURSE search_sources CONFIGURE_DEPENDS
     ${CMAKE_CURRENT_LIST_DIR}/src/core/*.cpp
     ${CMAKE_CURRENT_LIST_DIR}/src/simd/*.cpp
     ${CMAKE_CURRENT_LIST_DIR}/src/search/*.cpp)
add_library(paritree_search STATIC ${search_sources})
target_include_directories(paritree_search PUBLIC ${CMAKE_CURRENT_LIST_DIR}/src)
target_link_libraries(paritree_search PUBLIC Threads::Threads)

paritree_add_module(_core paritree_search ${CMAKE_CURRENT_LIST_DIR}/bindings/core.cpp)

option(PARITREE_TESTS "Build the engine's own tests, for ctest" OFF)
if(PARITREE_TESTS)
  enable_testing()
  file(GLOB_RECURSE engine_test_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/engine/*.cpp)
  add_executable(engine_tests ${engine_test_sources})
  target_include_directories(engine_tests PRIVATE tests/engine)
  target_link_libraries(engine_tests PRIVATE paritree_search)
  add_test(NAME engine COMMAND engine_tests)
endif()
