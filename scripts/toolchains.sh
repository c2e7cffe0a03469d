# shellcheck shell=bash
# The compilers that the packages are built with. Source it after common.sh and foreign.sh.

GLIBC_FLOOR=2.17

# Unpacks the upstream source of a Debian package into $CACHE/PACKAGE.
need_source() {
  local folder=$CACHE/$1 archive
  [[ ! -d $folder ]] || return 0
  need_packages bzip2 xz-utils
  mkdir -p "$folder.part"
  (cd "$folder.part" && foreign_apt bookworm amd64 source --download-only "$1")
  for archive in "$folder.part"/*.orig.tar.{gz,bz2,xz}; do
    [[ ! -f $archive ]] || tar -xf "$archive" --strip-components 1 -C "$folder.part"
  done
  # Debian's fixes, of which some are for security.
  tar -xf "$folder.part"/*.debian.tar.* -C "$folder.part"
  if [[ -f $folder.part/debian/patches/series && $1 != zlib ]]; then
    (cd "$folder.part" && sed 's/#.*//' debian/patches/series | xargs -r -I{} patch -s -p1 -i debian/patches/{})
  fi
  mv "$folder.part" "$folder"
}

# Builds SQLite, libarchive, xz and zstd with `tools` into its lib and include, for ARCH. Each has only what the command
# line uses. cpp-httplib is one header.
need_cli_libraries() {
  [[ ! -f $tools/lib/libarchive.a ]] || return 0
  local name cc="$tools/cc" flags="-O2 -fPIC -w -ffunction-sections -fdata-sections"
  need_packages make patch tcl
  for name in sqlite3 libzstd xz-utils libarchive cpp-httplib; do need_source "$name"; done
  mkdir -p "$tools"/{lib,include,work}
  cp "$CACHE/cpp-httplib/httplib.h" "$CACHE"/libzstd/lib/zstd{,_errors}.h "$tools/include"
  [[ -f $CACHE/sqlite3/sqlite3.c ]] || (cd "$CACHE/sqlite3" && ./configure --disable-tcl && make sqlite3.c) >/dev/null
  cp "$CACHE/sqlite3/sqlite3.h" "$tools/include"
  (
    cd "$tools/work" || exit 1
    # shellcheck disable=SC2086
    {
      "$cc" $flags -DSQLITE_OMIT_LOAD_EXTENSION -DSQLITE_ENABLE_MATH_FUNCTIONS -c "$CACHE/sqlite3/sqlite3.c" &&
        ../ar rcs ../lib/libsqlite3.a sqlite3.o && rm sqlite3.o &&
        "$cc" $flags -DZSTD_DISABLE_ASM -c "$CACHE"/libzstd/lib/{common,decompress}/*.c && ../ar rcs ../lib/libzstd.a ./*.o
    } || exit 1
    local common=(--host="$1-linux-gnu" --build="$(uname -m)-other-linux-gnu" --prefix="$tools" --libdir="$tools/lib" --disable-shared
      --disable-dependency-tracking --disable-maintainer-mode CC="$cc" AR="$tools/ar" RANLIB="$tools/ranlib" CFLAGS="$flags")
    mkdir -p xz archive
    (cd xz && "$CACHE/xz-utils/configure" "${common[@]}" --disable-nls --disable-threads --disable-assembler &&
      make -j"$(nproc)" -C src/liblzma install) || exit 1
    (cd archive && "$CACHE/libarchive/configure" "${common[@]}" CPPFLAGS="-I$tools/include -I$CACHE/zlib" LDFLAGS="-L$tools -L$tools/lib" \
      --without-{bz2lib,libb2,iconv,lz4,openssl,xml2,expat} --disable-{acl,xattr,bsdtar,bsdcat,bsdcpio} &&
      make -j"$(nproc)" install-libLTLIBRARIES install-includeHEADERS)
  ) >"$tools/libraries.log" 2>&1 || { tail -n 30 "$tools/libraries.log" >&2 && return 1; }
  rm -r "$tools/work"
}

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

  need_source zlib
  (cd "$tools" && ./cc -O2 -fPIC -w -DHAVE_UNISTD_H -DHAVE_HIDDEN -c "$CACHE"/zlib/*.c && ./ar rcs libz.a ./*.o && rm ./*.o)
}

# configure_for ARCH LIBC [CMAKE OPTION...]: sets `folder` to the build's.
configure_for() {
  local arch=$1 libc=$2 options=()
  folder=build-package/$arch-$libc
  need_cross_tools "$arch" "$libc"
  need_cli_libraries "$arch"
  # These libraries are headers only. Through links, the compiler sees them and none of this machine's libc.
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
    -DHEAPCENSUS_CLI_LIBRARIES="$tools" \
    -DHEAPCENSUS_ZLIB="$tools/libz.a" -DHEAPCENSUS_ZLIB_HEADERS="$CACHE/zlib" "${options[@]}" "${@:3}"
}
