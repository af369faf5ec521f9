# A plug-in sees the public headers and nothing else.
file(GLOB sources CONFIGURE_DEPENDS builtin/*.cpp)
add_library(rabbet_builtin STATIC ${sources})
target_include_directories(rabbet_builtin PRIVATE ${PROJECT_SOURCE_DIR}/include)
find_library(re2_library re2 REQUIRED)
target_link_libraries(rabbet_builtin PRIVATE ${re2_library})

# Rabbet looks for it beside librabbet.so.
if(MPI_FOUND)
  file(GLOB sources CONFIGURE_DEPENDS mpi/*.cpp)
  add_library(rabbet_mpi MODULE ${sources})
  target_include_directories(rabbet_mpi PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(rabbet_mpi PRIVATE MPI::MPI_CXX Threads::Threads)
  target_link_options(rabbet_mpi PRIVATE -Wl,-z,nodelete) # A process can initialise MPI only once.
  set_target_properties(rabbet_mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  install(TARGETS rabbet_mpi LIBRARY DESTINATION ${RABBET_LIBRARY_FOLDER})
endif()
