# Builds by itself against an installed etmscope: cmake -S examples -B FOLDER
cmake_minimum_required(VERSION 3.18)
project(etmscope_examples LANGUAGES C)
if(NOT TARGET etmscope::shared)
  find_package(etmscope 0.1 REQUIRED)
endif()

add_executable(list-calls list_calls.c)
target_link_libraries(list-calls PRIVATE etmscope::shared)

add_executable(edge-counts edge_counts.c)
target_link_libraries(edge-counts PRIVATE etmscope::static)
