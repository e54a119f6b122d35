cmake_minimum_required(VERSION 3.20)
project(paritree VERSION 0.3.0 LANGUAGES C CXX)

option(PARITREE_PYTHON "Build the Python extension modules" OFF)
option(PARITREE_WERROR "Treat compiler warnings as errors" OFF)
set(PARITREE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

# A project that embeds this one keeps its own build type, even an empty one.
if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR
   AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

if(MSVC)
  add_compile_options(/W3 /utf-8 $<$<BOOL:${PARITREE_WERROR}>:/WX>)
  add_compile_definitions(_CRT_SECURE_NO_WARNINGS)  # for getenv
else()
  # Fused multiply-adds would make the stream's decisions differ between machines.
  add_compile_options(-Wall -Wextra -Wpedantic -ffp-contract=off
                      $<$<BOOL:${PARITREE_WERROR}>:-Werror>)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # Notes about other versions of GCC on Arm, and false alarms about coroutines in a unity build.
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wno-psabi;-Wno-subobject-linkage>")
endif()
if(PARITREE_SANITIZE)
  add_compile_options(-fsanitize=${PARITREE_SANITIZE} -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=${PARITREE_SANITIZE})
endif()

find_package(Threads REQUIRED)

if(PARITREE_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
endif()

# An extension module, installed as the component of the same name.
function(paritree_add_module name engine)
  if(PARITREE_PYTHON)
    pybind11_add_module(${name} NO_EXTRAS ${ARGN})
    target_link_libraries(${name} PRIVATE ${engine})
    install(TARGETS ${name} LIBRARY DESTINATION paritree COMPONENT ${name})
  endif()
endfunction()

include(cpp/search.cmake)
# Each of these compiles the same loops for another instruction set.
file(GLOB kernel_sources cpp/src/simd/*.cpp tests/engine/kernels.cpp)
set_source_files_properties(${kernel_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(NOT MSVC)
  # Emulated AVX-512: its wide vectors never leave the file, and unrolling it would take minutes.
  set_source_files_properties(tests/engine/kernels.cpp PROPERTIES COMPILE_OPTIONS "-Wno-psabi;-O1")
endif()
include(cpp/stream.cmake)
include(cpp/c_api.cmake)
