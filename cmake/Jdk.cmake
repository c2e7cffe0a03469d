# Finds the JDK to build with: JDK_HOME if given, else JAVA_HOME, else the one whose javac is on the PATH.
# FindJNI is no use here, since it also insists on AWT, which a headless JDK lacks.
if(NOT JDK_HOME)
  find_program(JAVAC javac HINTS ENV JAVA_HOME PATH_SUFFIXES bin REQUIRED)
  file(REAL_PATH "${JAVAC}" javac)
  cmake_path(GET javac PARENT_PATH bin)
  cmake_path(GET bin PARENT_PATH home)
  set(JDK_HOME "${home}" CACHE PATH "The JDK to build and test with")
endif()
if(NOT EXISTS "${JDK_HOME}/include/jvmti.h")
  message(FATAL_ERROR "${JDK_HOME} has no include/jvmti.h. Install a JDK, or pass -DJDK_HOME=<folder>.")
endif()
set(JDK_INCLUDE_DIRS "${JDK_HOME}/include" "${JDK_HOME}/include/linux")
