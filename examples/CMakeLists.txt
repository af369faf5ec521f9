add_executable(run_model run_model.cpp)
target_link_libraries(run_model PRIVATE rabbet)
set_target_properties(run_model PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
