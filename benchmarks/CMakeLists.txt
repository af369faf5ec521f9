add_executable(rabbet_peak peak.cpp)
target_compile_options(rabbet_peak PRIVATE -O2 -march=native -ffp-contract=fast)
target_link_libraries(rabbet_peak PRIVATE Threads::Threads)
set_target_properties(rabbet_peak PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(benchmark REQUIRED)
add_executable(rabbet_overheads overheads.cpp)
target_link_libraries(rabbet_overheads PRIVATE rabbet_api benchmark::benchmark)
set_target_properties(rabbet_overheads PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
