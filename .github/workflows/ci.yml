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
  # A test that needs public vectors or a program that the runner lacks says that it skipped.
  # .ci/run allows no skip.
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - run: cargo fmt --all --check
      - run: cargo clippy --locked --workspace --all-targets --all-features -- -D warnings
      - run: cargo test --locked --workspace

  test-arm64:
    runs-on: ubuntu-24.04
    container: rust:1.94.0-bookworm
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: rustup target add aarch64-unknown-linux-gnu
      - run: .ci/arm64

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
