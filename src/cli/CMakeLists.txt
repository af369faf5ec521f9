find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_library(zip_library zip REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(rabbet_cli ${sources})
target_link_libraries(rabbet_cli PRIVATE rabbet rabbet_base CLI11::CLI11 nlohmann_json::nlohmann_json ${zip_library})
target_compile_definitions(rabbet_cli PRIVATE RABBET_VERSION="${PROJECT_VERSION}")
set_target_properties(rabbet_cli PROPERTIES OUTPUT_NAME rabbet RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# Parsing flags needs no speed, and optimising CLI11 doubles the time to compile it.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
