# Builds the examples against an installed libkernsieve:  cmake -S . -B build && cmake --build build
cmake_minimum_required(VERSION 3.20)
project(kernsieve_examples C)

if(NOT TARGET kernsieve::shared)
    find_package(kernsieve REQUIRED)
endif()

add_executable(online_filter online_filter.c)
target_link_libraries(online_filter kernsieve::shared m)

add_executable(greedy_surrogate greedy_surrogate.c)
target_link_libraries(greedy_surrogate kernsieve::static m)

foreach(name IN ITEMS fit_table use_model)
    add_executable(${name} ${name}.c)
    target_link_libraries(${name} kernsieve::shared)
endforeach()

# A plug-in as a shared object, which needs only the header.
add_library(mine MODULE plugins/mine.c)
set_target_properties(mine PROPERTIES PREFIX "")
target_include_directories(mine PRIVATE
    $<TARGET_PROPERTY:kernsieve::shared,INTERFACE_INCLUDE_DIRECTORIES>)
