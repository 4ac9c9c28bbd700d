# The fuzz targets make two programs: `test_seeds` replays their kept inputs in every build, and
# `fuzz` is libFuzzer's, in the build that tests/fuzz/run configures.
file(GLOB fuzz_targets CONFIGURE_DEPENDS fuzz/targets/*.c)
add_library(fuzz_targets STATIC fuzz/site.c fuzz/target.c ${fuzz_targets})
target_link_libraries(fuzz_targets PUBLIC server)
target_compile_definitions(fuzz_targets PUBLIC TESTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

add_executable(test_seeds fuzz/replay.c)
target_link_libraries(test_seeds PRIVATE fuzz_targets)
add_test(NAME test_seeds COMMAND test_seeds)

add_library(fuzz_entry OBJECT fuzz/entry.c)
target_link_libraries(fuzz_entry PUBLIC fuzz_targets)
if(KGREC_SANITIZE MATCHES fuzzer)
  add_executable(fuzz $<TARGET_OBJECTS:fuzz_entry>)
  target_link_libraries(fuzz PRIVATE fuzz_targets -fsanitize=fuzzer)
  set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
