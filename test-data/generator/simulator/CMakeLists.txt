file(GLOB simulator_sources CONFIGURE_DEPENDS *.c)
add_executable(etmscope-simulate ${simulator_sources})
target_link_libraries(etmscope-simulate PRIVATE generator)
