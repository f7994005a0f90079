# symlane under RCCL's names, for a project that calls find_package(rccl). Set rccl_DIR to this folder.
include("${CMAKE_CURRENT_LIST_DIR}/../../cmake/symlane/symlane-config.cmake")

foreach(name IN ITEMS roc::rccl rccl)
  if(NOT TARGET ${name})
    add_library(${name} INTERFACE IMPORTED)
    set_target_properties(${name} PROPERTIES INTERFACE_LINK_LIBRARIES symlane::symlane)
  endif()
endforeach()

foreach(name IN ITEMS rccl RCCL)
  set(${name}_INCLUDE_DIR "${symlane_PREFIX}/include")
  set(${name}_INCLUDE_DIRS "${symlane_PREFIX}/include")
  set(${name}_LIBRARIES roc::rccl)
endforeach()
