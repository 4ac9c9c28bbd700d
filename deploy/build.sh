# shellcheck shell=bash
# What the scripts that install and build have in common. Source it; it sets $root.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# install_packages NAME...: installs those of these Debian packages that are missing.
install_packages() {
    local name missing=() sudo=()
    for name in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed ]] ||
            missing+=("$name")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || sudo=(sudo)
    echo "Installing ${missing[*]}" >&2
    "${sudo[@]}" apt-get update -qq </dev/null >&2
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" </dev/null >&2
}

# build DIRECTORY TARGET [CMAKE-OPTION...]: builds the target in that directory of the checkout.
# It writes to standard error only, and leaves standard input alone, for the command that follows.
build() {
    local directory=$root/$1 target=$2
    shift 2
    install_packages gcc libc6-dev make cmake pkg-config libmicrohttpd-dev libjansson-dev \
        libsqlite3-dev libopenblas-pthread-dev liblapacke-dev libglib2.0-dev libcsv-dev \
        libyaml-dev libxxhash-dev zlib1g-dev
    if (($#)) || [[ ! -f $directory/cmake_install.cmake ]]; then
        echo "Building in $directory" >&2
        cmake -S "$root" -B "$directory" -DCMAKE_TARGET_MESSAGES=OFF -DCMAKE_RULE_MESSAGES=OFF \
            "$@" >/dev/null
    fi
    cmake --build "$directory" --target "$target" --parallel "$(nproc)" </dev/null >&2
}
