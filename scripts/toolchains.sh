# shellcheck shell=bash
# The compilers that the packages are built with. Source it after common.sh and foreign.sh.

GLIBC_FLOOR=2.17

# Sets `tools` to a folder with cc, c++, ar and libz.a for ARCH (x86_64 or aarch64) and LIBC (gnu or musl).
need_cross_tools() {
  local arch=$1 libc=$2 toolchain=$CACHE/toolchain-$1 pair
  tools=$CACHE/tools-$arch-$libc
  [[ ! -f $tools/libz.a ]] || return 0
  mkdir -p "$tools"
  if [[ $libc == musl ]]; then
    from_conda "$CACHE/zig" zig=0.15
    # Unless it optimises, zig compiles in checks that need a library of their own.
    local flags="-target $arch-linux-musl -fno-sanitize=undefined -Wno-nullability-completeness"
    for pair in "cc:cc $flags" "c++:c++ $flags" ar:ar ranlib:ranlib; do
      printf '#!/bin/sh\nexec %s %s "$@"\n' "$CACHE/zig/bin/zig" "${pair#*:}" >"$tools/${pair%%:*}"
    done
  else
    local conda_arch=${arch/x86_64/64}
    from_conda "$toolchain" "gxx_linux-$conda_arch=$([[ $arch == x86_64 ]] && echo 12 || echo 14)" "sysroot_linux-$conda_arch=$GLIBC_FLOOR"
    for pair in cc:gcc c++:g++ ar:ar ranlib:ranlib strip:strip; do
      printf '#!/bin/sh\nexec %s "$@"\n' "$toolchain/bin/$arch-conda-linux-gnu-${pair#*:}" >"$tools/${pair%%:*}"
    done
  fi
  chmod +x "$tools"/*

  if [[ ! -f $CACHE/zlib/zlib.h ]]; then
    need_packages bzip2 xz-utils
    mkdir -p "$CACHE/zlib"
    (cd "$CACHE/zlib" && foreign_apt bookworm amd64 source --download-only zlib && tar -xf zlib_*.orig.tar.* --strip-components 1)
  fi
  (cd "$tools" && ./cc -O2 -fPIC -w -DHAVE_UNISTD_H -DHAVE_HIDDEN -c "$CACHE"/zlib/*.c && ./ar rcs libz.a ./*.o && rm ./*.o)
}

# configure_for ARCH LIBC [CMAKE OPTION...]: sets `folder` to the build's.
configure_for() {
  local arch=$1 libc=$2 options=()
  folder=build-package/$arch-$libc
  need_cross_tools "$arch" "$libc"
  # The libraries are headers only. Through links, the compiler sees them and none of this machine's libc.
  local headers=$PWD/build-package/headers
  mkdir -p "$headers"
  ln -sfn /usr/include/fmt /usr/include/nlohmann /usr/include/utf8cpp /usr/include/xxhash.h "$headers"
  if [[ $libc == musl ]]; then
    options+=(-DHEAPCENSUS_STATIC_CLI=ON -DCMAKE_EXE_LINKER_FLAGS=-s -DCMAKE_MODULE_LINKER_FLAGS=-s)
  else
    options+=(-DHEAPCENSUS_GLIBC_FLOOR="$GLIBC_FLOOR" -DCMAKE_STRIP="$tools/strip")
  fi
  if [[ $arch != "$(uname -m)" ]]; then
    need_packages qemu-user-static
    options+=(-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR="$arch" -DCPACK_DEBIAN_PACKAGE_ARCHITECTURE=arm64
      -DCMAKE_CROSSCOMPILING_EMULATOR="qemu-$arch-static;-L;$CACHE/toolchain-$arch/$arch-conda-linux-gnu/sysroot")
  fi
  configure "$folder" -DCMAKE_CXX_COMPILER="$tools/c++" -DCMAKE_AR="$tools/ar" -DCMAKE_RANLIB="$tools/ranlib" \
    -DHEAPCENSUS_TESTS=OFF -DCMAKE_CXX_FLAGS="-isystem $headers" -DCMAKE_PROJECT_INCLUDE="$PWD/cmake/OwnSysroot.cmake" \
    -Dfmt_DIR="$(dirname "$(dpkg -L libfmt-dev | grep '/fmt-config.cmake$')")" -DCMAKE_SKIP_RPATH=ON \
    -Dnlohmann_json_DIR="$(dirname "$(dpkg -L nlohmann-json3-dev | grep '/nlohmann_jsonConfig.cmake$')")" \
    -DHEAPCENSUS_ZLIB="$tools/libz.a" -DHEAPCENSUS_ZLIB_HEADERS="$CACHE/zlib" "${options[@]}" "${@:3}"
}
