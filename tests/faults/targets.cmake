# Lies beside the binary, where tests/api/disk.py looks for it.
if(NOT KGREC_SANITIZE)
  add_library(failing_disk MODULE faults/failing_disk.c)
  set_target_properties(failing_disk PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
