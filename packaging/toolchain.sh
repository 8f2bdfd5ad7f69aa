# shellcheck shell=bash
# Shared by the scripts that build for a Debian architecture.

fail() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# Prints those of the named Debian packages that are not installed.
missing_packages() {
    local package missing=()
    for package; do
        [[ $(dpkg-query -Wf '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    echo "${missing[*]}"
}

# Fails with the command that installs whichever of the named Debian packages are missing.
need_packages() {
    local absent
    absent=$(missing_packages "$@")
    [[ ! $absent ]] || fail "first run: sudo apt-get install $absent"
}

# Sets `target` for Cargo, `packages` to what a C build needs, and `emulator` to the words that
# run the result on this machine.
# shellcheck disable=SC2034
select_architecture() {
    local cpu model
    case $1 in
    arm64) cpu=aarch64 model=cortex-a76 ;;
    amd64) cpu=x86_64 model=qemu64 ;;
    *) fail "the architecture is arm64 or amd64, not '$1'" ;;
    esac
    target=$cpu-unknown-linux-gnu
    packages=(build-essential)
    emulator=()
    if [[ $1 != $(dpkg --print-architecture) ]]; then
        packages+=("gcc-${cpu/_/-}-linux-gnu" "libc6-dev-$1-cross" qemu-user-static)
        emulator=("qemu-$cpu-static" -cpu "$model" -L "/usr/$cpu-linux-gnu")
    fi
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
    export CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=x86_64-linux-gnu-gcc
}

has_rust_for() {
    [[ -d $(rustc --print target-libdir --target "$1") ]]
}
