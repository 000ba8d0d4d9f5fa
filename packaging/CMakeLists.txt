# What scikit-build-core runs to make the wheel. The compiler is the Makefile's, since few systems have one for C++23.
cmake_minimum_required(VERSION 3.20)
project(veritable_wheel LANGUAGES NONE)

get_filename_component(root ${PROJECT_SOURCE_DIR} DIRECTORY)
set(parts ${PROJECT_BINARY_DIR}/parts)

# pip's own build environment must not show through in the toolchain's Python.
add_custom_target(parts ALL USES_TERMINAL VERBATIM
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${parts}
  COMMAND ${CMAKE_COMMAND} -E env --unset=PYTHONPATH make -C ${root} wheel-parts PARTS=${parts})

install(PROGRAMS ${parts}/veritable DESTINATION ${SKBUILD_SCRIPTS_DIR})
install(DIRECTORY ${parts}/lib/ DESTINATION ${SKBUILD_DATA_DIR}/lib/veritable USE_SOURCE_PERMISSIONS)
# The bridge is put at the front of the user's sys.path, so it has a folder of its own and not site-packages.
install(DIRECTORY ${root}/python DESTINATION ${SKBUILD_DATA_DIR}/lib/veritable
  FILES_MATCHING PATTERN *.py PATTERN __main__.py EXCLUDE PATTERN __pycache__ EXCLUDE)
install(FILES ${root}/python/veritable/__init__.py ${root}/python/veritable/__main__.py DESTINATION veritable)
install(DIRECTORY ${parts}/licenses DESTINATION ${SKBUILD_METADATA_DIR})
