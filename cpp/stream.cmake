add_library(paritree_stream STATIC
  cpp/src/stream/archive.cpp
  cpp/src/stream/controller.cpp
  cpp/src/stream/criteria.cpp
  cpp/src/stream/ensemble.cpp
  cpp/src/stream/features.cpp
  cpp/src/stream/input.cpp
  cpp/src/stream/leaf.cpp
  cpp/src/stream/learner.cpp
  cpp/src/stream/observers.cpp
  cpp/src/stream/options.cpp
  cpp/src/stream/snapshot.cpp
  cpp/src/stream/splitter.cpp
  cpp/src/stream/tree.cpp
)
target_include_directories(paritree_stream PUBLIC cpp/src)

paritree_add_module(_stream paritree_stream cpp/bindings/stream.cpp cpp/bindings/stream_input.cpp)

if(PARITREE_TESTS)
  add_executable(stream_tests tests/engine/main.cpp tests/stream/test_kernel.cpp)
  target_include_directories(stream_tests PRIVATE tests/engine)
  target_link_libraries(stream_tests PRIVATE paritree_stream)
  add_test(NAME stream COMMAND stream_tests)
endif()
