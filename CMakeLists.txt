cmake_minimum_required(VERSION 3.22)
project(Rabbet VERSION 0.1.0 LANGUAGES C CXX)

option(RABBET_CLI "Build the rabbet command" ON)
option(RABBET_PYTHON "Build the Python package" ON)
option(RABBET_TESTS "Build the C++ tests and benchmarks" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
# Designated initialisers leave fields at their defaults on purpose. GCC 12 reports overlaps that cannot
# happen in std::string's operator+ (its bug 105329).
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)

find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
include(cmake/layers.cmake)

# A layer includes only the layers above it.
rabbet_layer(base fmt::fmt)
rabbet_layer(shape rabbet_base)
rabbet_layer(graph rabbet_base)
rabbet_layer(onnx rabbet_graph)
rabbet_layer(ir rabbet_shape)
rabbet_layer(ops rabbet_ir rabbet_graph)

if(RABBET_CLI AND TARGET rabbet)
  add_subdirectory(src/cli)
endif()
if(RABBET_PYTHON AND TARGET rabbet)
  add_subdirectory(python)
endif()
if(RABBET_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
endif()
