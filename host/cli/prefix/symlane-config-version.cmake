set(PACKAGE_VERSION @VERSION@)

# As with cargo, a release stands in for older ones of its series: 0.1 before 1.0, and 1 from then on.
string(REGEX MATCH "^(0\\.[0-9]+|[0-9]+)" our_series "${PACKAGE_VERSION}")
string(REGEX MATCH "^(0\\.[0-9]+|[0-9]+)" wanted_series "${PACKAGE_FIND_VERSION}")
if(our_series STREQUAL wanted_series AND NOT PACKAGE_FIND_VERSION VERSION_GREATER PACKAGE_VERSION)
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
endif()
if(PACKAGE_FIND_VERSION VERSION_EQUAL PACKAGE_VERSION)
  set(PACKAGE_VERSION_EXACT TRUE)
endif()
