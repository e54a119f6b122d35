# The tests copy this folder out of the checkout and build it against an installed paritree.
cmake_minimum_required(VERSION 3.20)
project(hosts LANGUAGES C CXX)

set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
add_compile_options(-Wall -Wextra -Wpedantic -Werror)

find_package(paritree 0.1 REQUIRED)
find_package(Threads REQUIRED)

foreach(source fit.c misuse.c policy.c stream.c host.cpp)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE paritree::paritree Threads::Threads)
endforeach()
