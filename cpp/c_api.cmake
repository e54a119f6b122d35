# The shared library behind paritree.h, and the CMake package that finds it.
include(CheckLinkerFlag)
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

file(GLOB c_api_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/src/c_api/*.cpp)
add_library(paritree SHARED ${c_api_sources})
add_library(paritree::paritree ALIAS paritree)
target_include_directories(paritree PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_LIST_DIR}/include>)
target_compile_definitions(paritree PRIVATE PARITREE_BUILDING PARITREE_VERSION="${PROJECT_VERSION}")
target_link_libraries(paritree PRIVATE paritree_search paritree_stream)

# Hidden visibility alone would still export the standard library's templates.
if(APPLE)
  target_link_options(paritree PRIVATE "LINKER:-exported_symbol,_paritree_*")
elseif(NOT WIN32)
  target_link_options(paritree PRIVATE
                      "LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/src/c_api/exports.map")
endif()

# The library takes its own C++ runtime along. A host's other one, such as libc++, would otherwise
# take over a part of each exception that is thrown inside. Sanitizers need the shared one.
if(MINGW)
  target_link_options(paritree PRIVATE -static)
  set_target_properties(paritree PROPERTIES PREFIX "")  # paritree.dll, as MSVC names it
elseif(NOT APPLE AND NOT WIN32 AND NOT PARITREE_SANITIZE)
  set(own_runtime -static-libstdc++ -static-libgcc)
  check_linker_flag(CXX "${own_runtime}" PARITREE_STATIC_RUNTIME)
  if(PARITREE_STATIC_RUNTIME)
    target_link_options(paritree PRIVATE ${own_runtime})
  else()
    message(WARNING "The C++ runtime has no static library, so a C++ host must use the same one.")
  endif()
endif()

if(PARITREE_PYTHON)
  # Inside the Python package, and with no versioned name, since a wheel cannot hold links.
  set(library_dir paritree/lib)
  set(runtime_dir paritree/lib)
  set(header_dir paritree/include)
else()
  set(library_dir ${CMAKE_INSTALL_LIBDIR})
  set(runtime_dir ${CMAKE_INSTALL_BINDIR})
  set(header_dir ${CMAKE_INSTALL_INCLUDEDIR})
  # The interface only ever grows, so this number does not follow the package's version.
  set_target_properties(paritree PROPERTIES SOVERSION 1)
endif()

install(TARGETS paritree EXPORT paritree
        LIBRARY DESTINATION ${library_dir} COMPONENT c_api
        ARCHIVE DESTINATION ${library_dir} COMPONENT c_api
        RUNTIME DESTINATION ${runtime_dir} COMPONENT c_api
        INCLUDES DESTINATION ${header_dir})
install(DIRECTORY ${CMAKE_CURRENT_LIST_DIR}/include/ DESTINATION ${header_dir} COMPONENT c_api)

set(package_dir ${library_dir}/cmake/paritree)
set(version_file ${PROJECT_BINARY_DIR}/paritreeConfigVersion.cmake)
write_basic_package_version_file(${version_file} COMPATIBILITY AnyNewerVersion)
install(EXPORT paritree FILE paritreeConfig.cmake NAMESPACE paritree::
        DESTINATION ${package_dir} COMPONENT c_api)
install(FILES ${version_file} DESTINATION ${package_dir} COMPONENT c_api)
