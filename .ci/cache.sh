# shellcheck shell=bash
# The cache of .ci/run: tools, a copy of the source with its builds, and the inputs of past passes.
#
# Cargo judges a file by its path and its modification time. So the checks run in a copy at a fixed
# path, where a file is rewritten only when its content differs, whichever clone it comes from.

readonly MAX_BUILD_GIB=20

clone=$PWD
cache=$(realpath -m "${AMPHIKEY_CI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/amphikey-ci}")
export AMPHIKEY_TOOLS=$cache/tools

# Git for the copy, with a repository of its own and none of the user's settings.
copy_git() {
    GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 \
        git -c core.excludesFile=/dev/null --git-dir "$cache/source.git" --work-tree . "$@"
}

# Locks the cache, brings its copy up to date with the clone's working files, and goes there.
enter_cache() {
    local tree
    mkdir -p "$cache"/{passed,source,tools}
    exec 9>"$cache/lock"
    flock --nonblock 9 || { echo "waiting for another run that uses $cache" && flock 9; }
    echo "The cache is $cache"

    git init --quiet --bare "$cache/source.git"
    rm -f "$cache"/source.git/{incoming,incoming.lock,index.lock}
    GIT_INDEX_FILE=$cache/source.git/incoming copy_git add --all
    tree=$(GIT_INDEX_FILE=$cache/source.git/incoming copy_git write-tree)

    cd "$cache/source" || return
    # After a restore from an archive, Git would otherwise take every file for changed.
    copy_git update-index -q --refresh >/dev/null || true
    copy_git read-tree --reset -u "$tree"
    copy_git clean --quiet --force -d
    copy_git ls-files >"$cache/files"
    export AMPHIKEY_FILES=$cache/files

    # Cargo never deletes what it no longer needs.
    if [[ -d target ]] && (($(du -s --block-size=1G target | cut -f1) > MAX_BUILD_GIB)); then
        echo "The builds take over $MAX_BUILD_GIB GiB, so they start afresh"
        rm -rf target
    fi
    mkdir -p target
}

# is_due CHECK PATH...: whether the paths, the compiler or CI itself changed since the check passed.
is_due() {
    local check=$1 listing
    if ! listing=$(copy_git ls-files --stage --error-unmatch -- .ci/{run,install} "${@:2}"); then
        fail_step "$check" "one of its inputs has moved; correct the list in .ci/run"
        return
    fi
    inputs=$({ rustc -vV && echo "$listing"; } | sha256sum)
    if [[ ! ${forced-} && $inputs == "$(cat "$cache/passed/$check" 2>/dev/null)" ]]; then
        skip_step "$check" "no change since it passed in: ${*:2}"
        return 1
    fi
    rm -f "$cache/passed/$check"
}

record_pass() {
    echo "$inputs" >"$cache/passed/$1"
}

# unpack_commit COMMIT FOLDER. A shallow clone first fetches the commit from its origin.
unpack_commit() {
    git -C "$clone" cat-file -e "$1^{commit}" 2>/dev/null ||
        GIT_TERMINAL_PROMPT=0 git -C "$clone" fetch --quiet --depth 1 origin "$1" || return
    rm -rf "$2" && mkdir "$2" && git -C "$clone" archive "$1" | tar -x -C "$2"
}
