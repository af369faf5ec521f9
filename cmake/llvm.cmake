# Defines rabbet::llvm. Set LLVM_DIR to choose among installed versions.
find_package(LLVM CONFIG REQUIRED HINTS /usr/lib/llvm-22 /usr/lib/llvm-21 /usr/lib/llvm-20 /usr/lib/llvm-19)
if(LLVM_VERSION_MAJOR LESS 19)
  message(FATAL_ERROR "Rabbet needs LLVM 19 or newer, and found ${LLVM_VERSION} in ${LLVM_DIR}")
endif()

add_library(rabbet::llvm INTERFACE IMPORTED)
target_include_directories(rabbet::llvm INTERFACE ${LLVM_INCLUDE_DIRS})
if(RABBET_SHARED_LLVM)
  target_link_libraries(rabbet::llvm INTERFACE LLVM)
else()
  # A copy of our own, cut down to what is called, takes less memory and shares no state with another in the process.
  llvm_map_components_to_libnames(libraries OrcJIT ${LLVM_NATIVE_ARCH}CodeGen)
  target_link_libraries(rabbet::llvm INTERFACE ${libraries})
endif()
