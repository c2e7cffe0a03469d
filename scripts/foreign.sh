# shellcheck shell=bash
# Gets Debian's packages of other releases and processors, without changing this machine's own. Source it after common.sh.

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/heapcensus

# foreign_apt SUITE ARCHITECTURE APT-GET-ARGUMENT...: apt-get with a state of its own, on this machine's mirror.
foreign_apt() {
  local state=$CACHE/apt/$1-$2 mirror
  local options=(-qq -o "Dir::State=$state" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state" -o APT::Sandbox::User=root
    -o "Dir::Etc::sourcelist=$state/sources.list" -o Dir::Etc::sourceparts=- -o "APT::Architecture=$2" -o "APT::Architectures=$2")
  if [[ ! -f $state/updated || -n $(find "$state/updated" -mtime +0) ]]; then
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' | grep -v security | head -n 1)
    mkdir -p "$state/lists/partial" "$state/archives/partial"
    touch "$state/status"
    printf '%s %s %s main\n' deb "$mirror" "$1" deb-src "$mirror" "$1" >"$state/sources.list"
    apt-get "${options[@]}" update >&2
    touch "$state/updated"
  fi
  apt-get "${options[@]}" "${@:3}" >&2
}

# unpack_debs FOLDER SUITE ARCHITECTURE PACKAGE...: does nothing if the folder is there.
unpack_debs() {
  local folder=$1 deb
  [[ ! -d $folder ]] || return 0
  mkdir -p "$folder.part"
  (cd "$folder.part" && foreign_apt "$2" "$3" download "${@:4}" && for deb in *.deb; do dpkg-deb -x "$deb" . && rm "$deb"; done)
  mv "$folder.part" "$folder"
}

# from_conda FOLDER PACKAGE...: does nothing if the folder is there.
from_conda() {
  [[ ! -d $1/conda-meta ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is not on the PATH. It is needed to install: ${*:2}" >&2
    exit 1
  fi
  micromamba create --quiet --yes --prefix "$1" --override-channels -c conda-forge "${@:2}" >&2
}
