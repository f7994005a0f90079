# Defines symlane::symlane (the headers and the library) and symlane::command (the `symlane` executable).
get_filename_component(symlane_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET symlane::symlane)
  add_library(symlane::symlane SHARED IMPORTED)
  # Not a system folder: ours must be searched before the vendor's, which may hold another nccl.h.
  set_target_properties(symlane::symlane PROPERTIES
    IMPORTED_LOCATION "${symlane_PREFIX}/lib/libsymlane.so.0"
    IMPORTED_SONAME libsymlane.so.0
    IMPORTED_NO_SYSTEM ON
    INTERFACE_INCLUDE_DIRECTORIES "${symlane_PREFIX}/include"
    INTERFACE_COMPILE_FEATURES cxx_std_17
    INTERFACE_LINK_OPTIONS "$<HOST_LINK:${symlane_PREFIX}/lib/symlane/anchor.o>"
    INTERFACE_LINK_LIBRARIES pthread)

  add_executable(symlane::command IMPORTED)
  set_target_properties(symlane::command PROPERTIES IMPORTED_LOCATION "${symlane_PREFIX}/bin/symlane")
endif()
