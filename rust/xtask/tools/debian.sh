# shellcheck shell=bash
# Functions that take packages from any Debian release without installing them.

# Debian testing, which is the first release to have Godot 4.6.
godot_suite=${GODOT_DEBIAN_SUITE:-forky}

# private_apt WORK_FOLDER SUITE ARGUMENTS...: apt-get with all its state in WORK_FOLDER.
private_apt() {
  local work=$1 suite=$2 mirror
  shift 2
  if [[ ! -s $work/sources.list ]]; then
    mkdir -p "$work"/{lists/partial,cache/archives/partial,empty}
    : >"$work/status"
    # The mirror is whichever one this machine already uses for Debian itself.
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -m1 '/debian/$')
    echo "${APT_KIND:-deb} [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" \
      >"$work/sources.list"
  fi
  apt-get -qq -y -o APT::Sandbox::User="$(id -un)" \
    -o Dir::Etc::sourcelist="$work/sources.list" -o Dir::Etc::sourceparts="$work/empty" \
    -o Dir::State::Lists="$work/lists" -o Dir::State::status="$work/status" \
    -o Dir::Cache="$work/cache" -o Debug::NoLocking=1 -o Acquire::Languages=none "$@" >&2
}

# unpack_packages SUITE ARCHITECTURE FOLDER PACKAGE...: unpacks them and all that they depend on.
unpack_packages() {
  local suite=$1 root=$3 work package
  local options=(-o APT::Architecture="$2" -o APT::Architectures="$2")
  shift 3
  work=$(mktemp -d)
  private_apt "$work" "$suite" "${options[@]}" update
  private_apt "$work" "$suite" "${options[@]}" install --download-only --no-install-recommends "$@"
  mkdir -p "$root"
  for package in "$work"/cache/archives/*.deb; do
    dpkg-deb --extract "$package" "$root"
  done
  rm -rf "$work"
}

# unpack_upstream PACKAGE FOLDER [TAR_ARGUMENT...]: unpacks a package's upstream source, using the
# current folder for its work. A mirror can lag behind the index of Debian testing. Only the upstream
# archive matters, and stable has that too.
unpack_upstream() {
  local package=$1 folder=$2 suite archives APT_KIND=deb-src
  shift 2
  for suite in "$godot_suite" trixie; do
    [[ -d apt-$suite ]] || private_apt "$PWD/apt-$suite" "$suite" update
    private_apt "$PWD/apt-$suite" "$suite" source --download-only "$package" || true
    rm -f ./*.asc
    archives=("$package"_*.orig.tar.*)
    [[ ! -f ${archives[-1]} ]] || break
  done
  mkdir -p "$folder"
  tar -xf "${archives[-1]}" --strip-components=1 -C "$folder" "$@"
}

# patch_elf ROOT PATCHELF_ARGUMENTS...: points a file at the libraries unpacked in ROOT, which must
# hold patchelf.
patch_elf() {
  local root=$1 libs
  libs=$root/usr/lib/$(uname -m)-linux-gnu
  shift
  "$(loader_in "$root")" --library-path "$libs" "$root/usr/bin/patchelf" \
    --force-rpath --set-rpath "$libs:$libs/pulseaudio" "$@"
}

loader_in() {
  echo "$1/usr/lib/$(uname -m)-linux-gnu"/ld-linux-*.so.*
}
