file(GLOB sources CONFIGURE_DEPENDS heapcensus/*.java)
set(here ${CMAKE_CURRENT_BINARY_DIR})
set(jar ${PROJECT_BINARY_DIR}/heapcensus.jar)
set(javadoc_jar ${PROJECT_BINARY_DIR}/heapcensus-javadoc.jar)
set(pom ${PROJECT_BINARY_DIR}/heapcensus.pom)
string(REPLACE x86_64 amd64 arch ${CMAKE_SYSTEM_PROCESSOR})  # As os.arch has it.

configure_file(pom.xml.in ${pom} @ONLY)
file(CONFIGURE OUTPUT ${here}/manifest.txt CONTENT
  "Automatic-Module-Name: heapcensus\nImplementation-Title: heapcensus\nImplementation-Version: ${PROJECT_VERSION}\n")
file(CONFIGURE OUTPUT ${here}/pom.properties CONTENT
  "groupId=heapcensus\nartifactId=heapcensus\nversion=${PROJECT_VERSION}\n")

set(HEAPCENSUS_JAR_LIBRARIES "" CACHE PATH "A folder with the libraries of other platforms, each as Linux-ARCH/libheapcensus.so")
set(others)
if(HEAPCENSUS_JAR_LIBRARIES)
  file(GLOB others CONFIGURE_DEPENDS ${HEAPCENSUS_JAR_LIBRARIES}/*/libheapcensus.so)
  set(add_others COMMAND ${CMAKE_COMMAND} -E copy_directory ${HEAPCENSUS_JAR_LIBRARIES} ${here}/classes/heapcensus)
endif()

set(maven  ${here}/classes/META-INF/maven/heapcensus/heapcensus)
add_custom_command(
  OUTPUT ${jar}
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${here}/classes
  COMMAND ${JDK_HOME}/bin/javac --release 8 -encoding UTF-8 -Xlint:all,-options
          $<$<BOOL:${HEAPCENSUS_WERROR}>:-Werror> -d ${here}/classes ${sources}
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:heapcensus> ${here}/classes/heapcensus/Linux-${arch}/libheapcensus.so
    ${add_others}
  COMMAND ${CMAKE_COMMAND} -E copy ${pom} ${maven}/pom.xml
  COMMAND ${CMAKE_COMMAND} -E copy ${here}/pom.properties ${maven}/pom.properties
  COMMAND ${CMAKE_COMMAND} -E copy ${PROJECT_SOURCE_DIR}/LICENSE ${here}/classes/META-INF/LICENSE
  COMMAND ${JDK_HOME}/bin/jar cfm ${jar} ${here}/manifest.txt -C ${here}/classes .
  DEPENDS ${sources} heapcensus ${others} ${pom} ${here}/manifest.txt
  COMMENT "Building heapcensus.jar"
  COMMAND_EXPAND_LISTS)

add_custom_command(
  OUTPUT ${javadoc_jar}
  COMMAND ${JDK_HOME}/bin/javadoc -quiet -notimestamp -encoding UTF-8 -Xdoclint:all -d ${here}/javadoc ${sources}
  COMMAND ${JDK_HOME}/bin/jar cf ${javadoc_jar} -C ${here}/javadoc .
  DEPENDS ${sources}
  COMMENT "Building the Javadoc")

add_custom_target(heapcensus_jar ALL DEPENDS ${jar} ${javadoc_jar})
install(FILES ${jar} ${javadoc_jar} ${pom} DESTINATION share/java)
