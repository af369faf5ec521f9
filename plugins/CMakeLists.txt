# A plug-in sees the public headers and nothing else.
file(GLOB sources CONFIGURE_DEPENDS builtin/*.cpp)
add_library(rabbet_builtin STATIC ${sources})
target_include_directories(rabbet_builtin PRIVATE ${PROJECT_SOURCE_DIR}/include)
