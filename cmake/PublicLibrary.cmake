# libetmscope.so and libetmscope.a: api/, and as much of the core as that needs.
file(GLOB api_sources CONFIGURE_DEPENDS api/*.c)
add_library(api OBJECT ${api_sources})
set_target_properties(api PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(api PRIVATE include)
target_compile_definitions(api PRIVATE ETMSCOPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(api PRIVATE libetmscope)

separate_arguments(joining_options UNIX_COMMAND "${CMAKE_C_FLAGS}")
if(USES_LTO)
  target_compile_options(api PRIVATE -flto -ffat-lto-objects)
  list(APPEND joining_options -flto=auto -flinker-output=nolto-rel)
endif()

# Both libraries are this one object, in which only the API is global. Hidden visibility is not
# enough for a static library: a name such as error_new would still clash with its user's.
set(joined ${PROJECT_BINARY_DIR}/libetmscope.o)
add_custom_command(OUTPUT ${joined}
  COMMAND ${CMAKE_C_COMPILER} ${joining_options} -r -nostdlib -o ${joined}
          $<TARGET_OBJECTS:api> $<TARGET_FILE:libetmscope>
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=etmscope_* ${joined}
  DEPENDS api libetmscope $<TARGET_OBJECTS:api> COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(joined_object DEPENDS ${joined})

# What the core links with: as files for this build, and as names for the installed copy.
get_target_property(dependencies libetmscope INTERFACE_LINK_LIBRARIES)
foreach(dependency IN LISTS dependencies)
  if(TARGET ${dependency})
    get_target_property(dependency ${dependency} INTERFACE_LINK_LIBRARIES)
  endif()
  if(dependency)
    list(APPEND dependency_files ${dependency})
  endif()
endforeach()
list(TRANSFORM dependency_files REPLACE "^.*/lib([^/]+)\\.(so|a)$" "\\1"
     OUTPUT_VARIABLE dependency_flags)
list(TRANSFORM dependency_flags PREPEND -l REGEX "^[^-]")
list(REMOVE_DUPLICATES dependency_flags)

foreach(kind shared static)
  string(TOUPPER ${kind} type)
  add_library(etmscope_${kind} ${type} ${joined})
  add_library(etmscope::${kind} ALIAS etmscope_${kind})
  add_dependencies(etmscope_${kind} joined_object)
  set_target_properties(etmscope_${kind} PROPERTIES
    OUTPUT_NAME etmscope EXPORT_NAME ${kind} LINKER_LANGUAGE C)
  target_include_directories(etmscope_${kind} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
endforeach()

target_link_libraries(etmscope_static INTERFACE
  "$<BUILD_INTERFACE:${dependency_files}>" "$<INSTALL_INTERFACE:${dependency_flags}>")

set(version_script ${PROJECT_SOURCE_DIR}/api/libetmscope.map)
target_link_libraries(etmscope_shared PRIVATE ${dependency_files})
target_link_options(etmscope_shared PRIVATE LINKER:--as-needed,--version-script=${version_script})
set_target_properties(etmscope_shared PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${version_script})
