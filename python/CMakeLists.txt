find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/rabbet)

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(rabbet_python NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(rabbet_python PRIVATE rabbet rabbet_standalone rabbet_base Python::NumPy)
target_compile_definitions(rabbet_python PRIVATE RABBET_VERSION="${PROJECT_VERSION}")
set_target_properties(rabbet_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package}
                                               INSTALL_RPATH $ORIGIN)
if(SKBUILD)
  install(TARGETS rabbet_python LIBRARY DESTINATION .)
endif()

# Links to the sources make the build folder an importable package that is never out of date.
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/rabbet rabbet/*.py*
     rabbet/py.typed rabbet/onnxruntime rabbet/torch)
file(MAKE_DIRECTORY ${package})
foreach(module ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/rabbet/${module} ${package}/${module} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${package}/include SYMBOLIC)
file(CREATE_LINK ${PROJECT_BINARY_DIR}/bin ${package}/bin SYMBOLIC)
# What pyproject.toml declares, so that torch.compile finds the backend in the build folder too.
set(metadata ${CMAKE_CURRENT_BINARY_DIR}/rabbet-${PROJECT_VERSION}.dist-info)
file(WRITE ${metadata}/METADATA "Metadata-Version: 2.1\nName: rabbet\nVersion: ${PROJECT_VERSION}\n")
file(WRITE ${metadata}/entry_points.txt "[torch_dynamo_backends]\nrabbet = rabbet.torch:backend\n")
