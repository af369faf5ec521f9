# Makes the static library rabbet_<name> from src/<name>. The other arguments are what it links.
function(rabbet_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${name}/*.cpp)
  add_library(rabbet_${name} STATIC ${sources})
  target_include_directories(rabbet_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(rabbet_${name} PUBLIC ${ARGN})
  if(RABBET_PRECOMPILE AND name STREQUAL base)
    target_precompile_headers(rabbet_base PRIVATE <cmath> <filesystem> <map> <mutex> <ranges> <set> <fmt/format.h>
                              <base/algorithm.hpp> <base/checked.hpp> <graph/graph.hpp> <ir/builder.hpp>)
  elseif(RABBET_PRECOMPILE)
    target_precompile_headers(rabbet_${name} REUSE_FROM rabbet_base)
  endif()
endfunction()
