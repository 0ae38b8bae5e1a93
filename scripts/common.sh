# shellcheck shell=sh
# What the scripts share: installing Debian packages, and building. The caller sets $top.
: "${top:?}"

BUILD_PACKAGES="gcc libc6-dev make autoconf automake pkg-config libarchive-dev libcurl4-openssl-dev libdw-dev
    libexpat1-dev libiberty-dev libinih-dev libjansson-dev libncurses-dev libpcre2-dev libseccomp-dev libtraceevent-dev
    libunistring-dev libxxhash-dev libzstd-dev zlib1g-dev"

# need PACKAGES: installs those that are missing, and says so.
need() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian, so nothing is installed. Needed: $1" >&2
        return
    fi
    missing=
    for package in $1; do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' || missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    echo "Installing missing packages:$missing" >&2
    as_root=
    [ "$(id -u)" = 0 ] || as_root=sudo
    $as_root apt-get update -qq </dev/null >&2
    # shellcheck disable=SC2086 # one word for each package
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $missing </dev/null >&2
}

# Sources that were configured in place can only be built there.
usual_folder() {
    if [ -f "$top/config.status" ]; then echo .; else echo build; fi
}

# build FOLDER [CONFIGURE_OPTION...]: builds in $top/FOLDER.
build() (
    need "$BUILD_PACKAGES"
    folder=$top/$1
    shift
    [ -x "$top/configure" ] || "$top/autogen.sh" >&2
    if [ -f "$top/config.status" ] && [ "$folder" != "$top/." ]; then
        echo "The sources are configured in place. Run 'make distclean' there, then this again." >&2
        exit 1
    fi
    mkdir -p "$folder"
    cd "$folder" || exit
    [ -f Makefile ] || { echo "Building in $folder" && ../configure -q "$@"; } >&2
    make -s -j"$(nproc)" >&2
)
