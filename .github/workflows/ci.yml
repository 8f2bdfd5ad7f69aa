name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  CARGO_INCREMENTAL: 0
  # The oldest Rust that the project supports. The containers below have the same.
  RUSTUP_TOOLCHAIN: 1.94.0

jobs:
  check:
    runs-on: ubuntu-24.04
    container:
      image: rust:1.94.0-bookworm
      # Some tests make namespaces of their own.
      options: --init --privileged
    timeout-minutes: 60
    env:
      AMPHIKEY_CI_CACHE: /var/cache/amphikey-ci
      # The public vectors have other licences, and so a repository of their own. Without it, the
      # tests that need them say that they skipped.
      AMPHIKEY_VECTORS: /opt/vectors
      AMPHIKEY_TEST_ALL: ${{ vars.AMPHIKEY_VECTORS_URL && 1 || 0 }}
    steps:
      - uses: actions/checkout@v6
        with:
          # The semver check needs the last release.
          fetch-depth: 0
          persist-credentials: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: rustup target add aarch64-unknown-linux-gnu
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      - if: vars.AMPHIKEY_VECTORS_URL
        env:
          URL: ${{ vars.AMPHIKEY_VECTORS_URL }}
        run: git clone --depth 1 "$URL" "$AMPHIKEY_VECTORS"
      - uses: actions/cache@v5
        with:
          path: |
            ${{ env.AMPHIKEY_CI_CACHE }}
            /usr/local/cargo/registry
          key: ci-${{ hashFiles('Cargo.lock') }}-${{ github.sha }}
          restore-keys: ci-${{ hashFiles('Cargo.lock') }}-
      - run: .ci/run ${{ github.ref_type == 'tag' && '--all' || '' }}

  # On Debian 12, so that the packages need nothing newer.
  package:
    runs-on: ubuntu-24.04
    container: rust:1.94.0-bookworm
    timeout-minutes: 60
    strategy:
      matrix:
        architecture: [amd64, arm64]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Install the tools
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          rustup target add aarch64-unknown-linux-gnu
          apt-get update -q
          apt-get install -qy --no-install-recommends build-essential debhelper lintian python3 systemd \
            gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user-static
      - run: packaging/build-deb ${{ matrix.architecture }}
      - run: packaging/check-deb target/debian/*.deb
      - uses: actions/upload-artifact@v6
        with:
          name: amphikey-${{ matrix.architecture }}
          path: target/debian/*.deb
          if-no-files-found: error

  life-cycle:
    needs: package
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          name: amphikey-amd64
      - name: Install the tools
        run: |
          sudo apt-get update -q
          sudo apt-get install -qy debian-archive-keyring mmdebstrap systemd-container
      - run: sudo packaging/test-deb amphikey_*_amd64.deb
