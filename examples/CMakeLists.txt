add_executable(run_model run_model.cpp)
target_link_libraries(run_model PRIVATE rabbet)
set_target_properties(run_model PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# An operator package needs Rabbet's headers, and none of its libraries.
add_library(median_filter MODULE median_filter/median_filter.cpp)
target_include_directories(median_filter PRIVATE ${PROJECT_SOURCE_DIR}/include)
set_target_properties(median_filter PROPERTIES OUTPUT_NAME cust_opapi LIBRARY_OUTPUT_DIRECTORY median_filter/op_api/lib)
