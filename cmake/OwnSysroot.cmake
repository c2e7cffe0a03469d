# For scripts/package, whose compiler has a libc of its own: the libraries' CMake files name /usr/include,
# which must stay off the command line.
list(APPEND CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES /usr/include)
