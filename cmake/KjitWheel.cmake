# What a wheel holds beside the Python sources: the component `wheel`.
#   kjit/_native.*.so  kjit/lib/libkjit.so  kjit/bin/kjit

set_target_properties(_native PROPERTIES INSTALL_RPATH $ORIGIN/lib)
set_property(TARGET kjit APPEND PROPERTY INSTALL_RPATH $ORIGIN/../lib)

set(only_in_wheel COMPONENT wheel EXCLUDE_FROM_ALL)
install(TARGETS _native DESTINATION kjit ${only_in_wheel})
install(TARGETS libkjit DESTINATION kjit/lib ${only_in_wheel})
install(TARGETS kjit DESTINATION kjit/bin ${only_in_wheel})
install(FILES ${PROJECT_SOURCE_DIR}/python/kjit-redirect.pth DESTINATION .
  ${only_in_wheel})
