# The libraries, the headers and the CMake package. A wheel has the same tree, within its folder `rabbet`.
include(CMakePackageConfigHelpers)

set(package_folder share/cmake/Rabbet)
set_target_properties(rabbet_standalone PROPERTIES EXPORT_NAME packages)
install(TARGETS rabbet rabbet_standalone EXPORT Rabbet
        LIBRARY DESTINATION ${RABBET_LIBRARY_FOLDER} INCLUDES DESTINATION include)
install(DIRECTORY include/ DESTINATION include)
install(EXPORT Rabbet NAMESPACE Rabbet:: FILE RabbetConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(RabbetConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/RabbetConfigVersion.cmake DESTINATION ${package_folder})
