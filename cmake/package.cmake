# What `cmake --install` puts in place, and the Debian package that `cpack` makes of it.
include(GNUInstallDirs)

install(TARGETS kgrec)
configure_file(deploy/debian/kgrec.1 kgrec.1 COPYONLY)
file(ARCHIVE_CREATE OUTPUT ${PROJECT_BINARY_DIR}/kgrec.1.gz PATHS ${PROJECT_BINARY_DIR}/kgrec.1
     FORMAT raw COMPRESSION GZip)
install(FILES ${PROJECT_BINARY_DIR}/kgrec.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES deploy/debian/kgrec.service DESTINATION lib/systemd/system)
install(FILES README.md CHANGELOG.md openapi.yaml schema.sql TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY deploy/litestream deploy/monitoring deploy/nginx
        DESTINATION ${CMAKE_INSTALL_DATADIR}/kgrec USE_SOURCE_PERMISSIONS
        PATTERN kustomization.yaml EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The kgrec authors")
set(CPACK_PACKAGE_DESCRIPTION "Learns from who interacted with what and from facts about the items,
and answers top-K and click-probability queries over a JSON API.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION web)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# OpenBLAS's serial build gives wrong products when threads call it at once.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libopenblas0-pthread, passwd")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
    ${PROJECT_SOURCE_DIR}/deploy/debian/postinst ${PROJECT_SOURCE_DIR}/deploy/debian/prerm)
include(CPack)
