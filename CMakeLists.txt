cmake_minimum_required(VERSION 3.22)
project(Rabbet VERSION 0.1.0 LANGUAGES C CXX)

option(RABBET_CLI "Build the rabbet command" ON)
option(RABBET_PYTHON "Build the Python package" ON)
option(RABBET_TESTS "Build the C++ tests and benchmarks" OFF)
option(RABBET_FUZZERS "Link the fuzz targets among the tests with libFuzzer, which needs Clang" OFF)
option(RABBET_SHARED_LLVM "Link LLVM's shared library, in place of its archives" OFF)
option(RABBET_PRECOMPILE "Precompile the common headers, for a build that has no ccache" OFF)
set(RABBET_LIBRARY_FOLDER lib CACHE STRING "Where the libraries are installed, within the prefix")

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
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  add_compile_options(-ffp-contract=off) # Constants fold as on x86-64, which has no FMA in its baseline.
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    add_compile_definitions(_Float16=__fp16) # Its C++ has the type only under Arm's name.
  endif()
else()
  set(widest_baseline -mavx2)
endif()
add_link_options(-Wl,--build-id=sha1) # The disk cache tells builds apart by it.
add_link_options(-Wl,--as-needed,--gc-sections)

find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI COMPONENTS CXX) # Without it, all but the MPI executor is built.
include(cmake/layers.cmake)
include(cmake/llvm.cmake)

add_subdirectory(plugins)

# A layer includes only the layers above it.
rabbet_layer(base fmt::fmt spdlog::spdlog)
rabbet_layer(shape rabbet_base)
rabbet_layer(graph rabbet_base)
rabbet_layer(onnx rabbet_graph)
rabbet_layer(packages rabbet_graph rabbet_builtin ${CMAKE_DL_LIBS})
rabbet_layer(ir rabbet_shape)
rabbet_layer(ops rabbet_ir rabbet_packages)
rabbet_layer(distributed rabbet_ops)
rabbet_layer(passes rabbet_ir)
rabbet_layer(schedule rabbet_ir)
rabbet_layer(codegen rabbet_schedule rabbet::llvm)
rabbet_layer(runtime rabbet_schedule rabbet_packages Threads::Threads)
rabbet_layer(jit rabbet_distributed rabbet_passes rabbet_codegen rabbet_runtime)
rabbet_layer(api rabbet_jit rabbet_onnx)

set_source_files_properties(src/base/digest_bytes.cpp PROPERTIES COMPILE_OPTIONS "-O3;${widest_baseline}")
set_source_files_properties(src/base/limits.cpp PROPERTIES COMPILE_OPTIONS "-O2;-ffp-contract=fast")
set_source_files_properties(src/base/digest_bytes.cpp src/base/limits.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

# Clang's check of an indirect call reads the bytes before the function, and generated code may start a page.
foreach(layer runtime jit)
  target_compile_options(rabbet_${layer} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
endforeach()

# The library exports what include/rabbet marks.
add_library(rabbet SHARED $<TARGET_OBJECTS:rabbet_api> $<TARGET_OBJECTS:rabbet_base>)
target_include_directories(rabbet PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(rabbet PRIVATE rabbet_api)
target_link_options(rabbet PRIVATE -Wl,--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
target_compile_features(rabbet PUBLIC cxx_std_20)
if(MPI_FOUND)
  add_dependencies(rabbet rabbet_mpi) # It is loaded, never linked.
endif()

# The aclnn resolver and the tiling test bench, for programs that want no compiler in them.
add_library(rabbet_standalone SHARED $<TARGET_OBJECTS:rabbet_packages> $<TARGET_OBJECTS:rabbet_base>)
target_include_directories(rabbet_standalone PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(rabbet_standalone PRIVATE rabbet_packages)
target_compile_features(rabbet_standalone PUBLIC cxx_std_20)
set_target_properties(rabbet_standalone PROPERTIES OUTPUT_NAME rabbet_packages)

include(cmake/install.cmake)

if(RABBET_CLI)
  add_subdirectory(src/cli)
endif()
if(RABBET_PYTHON)
  add_subdirectory(python)
endif()
if(RABBET_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
  add_subdirectory(examples)
endif()
