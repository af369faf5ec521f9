find_package(GTest REQUIRED)

# One executable holds every test and links every layer, so adding a test is adding a file.
get_directory_property(libraries DIRECTORY ${PROJECT_SOURCE_DIR} BUILDSYSTEM_TARGETS)
list(FILTER libraries INCLUDE REGEX "^rabbet")
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)

add_executable(rabbet_tests ${sources})
target_include_directories(rabbet_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(rabbet_tests PRIVATE ${libraries} GTest::gmock GTest::gtest_main)
target_compile_options(rabbet_tests PRIVATE -O0) # A test spends its time compiling, not running.
set_target_properties(rabbet_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_test(NAME rabbet_tests COMMAND rabbet_tests)

# The C API is tested as its users meet it: from C, through the shared library.
add_executable(c_api_test api/c_api_test.c)
target_link_libraries(c_api_test PRIVATE rabbet)
target_compile_options(c_api_test PRIVATE -std=c99 -Wpedantic)
add_test(NAME c_api_test COMMAND c_api_test)

add_subdirectory(fuzz)
