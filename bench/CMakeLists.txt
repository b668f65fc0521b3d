add_executable(etmscope-shape make_shape.c)
target_link_libraries(etmscope-shape PRIVATE generator)
add_executable(etmscope-packet-floor packet_floor.c)
target_link_libraries(etmscope-packet-floor PRIVATE libetmscope)
