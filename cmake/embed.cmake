# Compiles files into a target as the table EMBEDDED_FILES of storage/embedded.h.
function(embed_files target)
  set(blobs "")
  set(rows "")
  foreach(path ${ARGN})
    string(MAKE_C_IDENTIFIER "embedded_${path}" symbol)
    string(APPEND blobs
      "__asm__(\".pushsection .rodata\\n${symbol}: .incbin \\\"${PROJECT_SOURCE_DIR}/${path}\\\"\\n\"\n"
      "        \"${symbol}_end: .byte 0\\n.popsection\");\n"
      "__attribute__((visibility(\"hidden\"))) extern const char ${symbol}[], ${symbol}_end[];\n")
    string(APPEND rows "    {\"${path}\", ${symbol}, ${symbol}_end},\n")
    list(APPEND inputs ${PROJECT_SOURCE_DIR}/${path})
  endforeach()
  set(source ${PROJECT_BINARY_DIR}/embedded_files.c)
  file(CONFIGURE OUTPUT ${source} CONTENT
    "#include \"storage/embedded.h\"\n${blobs}const EmbeddedFile EMBEDDED_FILES[] = {\n${rows}    {0}};\n")
  # Link-time optimisation does not see the symbols that assembly defines.
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${inputs}"
                              COMPILE_OPTIONS -fno-lto)
  target_sources(${target} PRIVATE ${source})
endfunction()
