# Defines rabbet::llvm. Set LLVM_DIR to choose among installed versions.
find_package(LLVM CONFIG REQUIRED)
if(LLVM_VERSION_MAJOR LESS 19)
  message(FATAL_ERROR "Rabbet needs LLVM 19 or newer, and found ${LLVM_VERSION} in ${LLVM_DIR}")
endif()

add_library(rabbet::llvm INTERFACE IMPORTED)
target_include_directories(rabbet::llvm INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(rabbet::llvm INTERFACE LLVM)
