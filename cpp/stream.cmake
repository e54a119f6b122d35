file(GLOB_RECURSE stream_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/src/stream/*.cpp)
add_library(paritree_stream STATIC ${stream_sources})
target_include_directories(paritree_stream PUBLIC cpp/src)

paritree_add_module(_stream paritree_stream cpp/bindings/stream.cpp cpp/bindings/stream_input.cpp)

if(PARITREE_TESTS)
  add_executable(stream_tests tests/engine/main.cpp tests/stream/test_kernel.cpp)
  target_include_directories(stream_tests PRIVATE tests/engine)
  target_link_libraries(stream_tests PRIVATE paritree_stream)
  add_test(NAME stream COMMAND stream_tests)
endif()
