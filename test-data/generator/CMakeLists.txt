# Writes trace and captures, for the tests and the demo.
file(GLOB generator_sources CONFIGURE_DEPENDS *.c)
add_library(generator STATIC ${generator_sources})
target_link_libraries(generator PUBLIC libetmscope)

add_subdirectory(simulator)
