# shellcheck shell=bash
# Shared by the scripts. Sourcing it moves to the top of the checkout.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit 1

BUILD_PACKAGES=(g++ cmake ninja-build libfmt-dev nlohmann-json3-dev libutfcpp-dev libxxhash-dev zlib1g-dev
  pkg-config libsqlite3-dev libarchive-dev libcpp-httplib-dev)
# shellcheck disable=SC2034
TEST_PACKAGES=(libgtest-dev libgmock-dev libh2-java binutils ccache junit4 netcat-openbsd man-db
  libtomcat10-java libcaffeine-java libjetty9-java libactivemq-java visualvm libjemalloc2 libtcmalloc-minimal4
  zip zstd xz-utils libxerial-sqlite-jdbc-java libzstd-jni-java libzstd-jni1)

# Installs those of the named Debian packages that are missing.
need_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu, so nothing is installed. The build needs what these provide: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Installs what the build needs, and any packages named.
need_toolchain() {
  local default_jdk=()
  [[ -x ${JAVA_HOME:-}/bin/javac ]] || command -v javac >/dev/null || default_jdk=(default-jdk-headless)
  need_packages "${BUILD_PACKAGES[@]}" "${default_jdk[@]}" "$@"
}

# configure FOLDER [CMAKE OPTION...]
configure() {
  local folder=$1 options=()
  shift
  [[ -f $folder/CMakeCache.txt ]] || options=(-G Ninja)
  if command -v ccache >/dev/null; then
    export CCACHE_BASEDIR=$PWD
    options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
  fi
  cmake -S . -B "$folder" "${options[@]}" "$@" >/dev/null
}

# Builds everything, or the named targets, with the tests enabled.
build_for_tests() {
  need_toolchain "${TEST_PACKAGES[@]}"
  configure build -DHEAPCENSUS_TESTS=ON -DHEAPCENSUS_WERROR="${HEAPCENSUS_WERROR:-OFF}"
  cmake --build build --parallel "$(nproc)" --target "${@:-all}" >&2
}

# What checks the pages and the MCP server: Node.js and the packages in package.json.
need_node_modules() {
  command -v npm >/dev/null || need_packages nodejs npm
  [[ node_modules/.package-lock.json -nt package-lock.json ]] || npm ci --silent --no-audit --no-fund >&2
}

# Puts promtool on the PATH. Debian has it only in the server's package, which is unpacked here so that no
# service is started.
need_promtool() {
  local folder=${XDG_CACHE_HOME:-$HOME/.cache}/heapcensus/prometheus
  PATH=$PATH:$folder/usr/bin
  if ! command -v promtool >/dev/null && command -v apt-get >/dev/null; then
    mkdir -p "$folder"
    (cd "$folder" && apt-get download -qq prometheus && dpkg-deb -x prometheus_*.deb . && rm prometheus_*.deb)
  fi
}

# jdk_home FOLDER: the JDK that the build there found.
jdk_home() {
  sed -n 's/^JDK_HOME:[A-Z]*=//p' "$1/CMakeCache.txt"
}
