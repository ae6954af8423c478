name: Build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95.0"

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile default
      - run: bash .ci/run

  library:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The older Ubuntu keeps the library within reach of older systems' glibc.
          - { platform: linux-x86_64, os: ubuntu-22.04, targets: x86_64-unknown-linux-gnu }
          - { platform: windows-x86_64, os: windows-2022, targets: x86_64-pc-windows-msvc }
          - { platform: macos, os: macos-15, targets: "aarch64-apple-darwin,x86_64-apple-darwin" }
          - { platform: android-arm64, os: ubuntu-24.04, targets: aarch64-linux-android }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    env:
      PLATFORM: ${{ matrix.platform }}
      TARGETS: ${{ matrix.targets }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGETS"
      - run: cargo xtask build --platform "$PLATFORM"
      - uses: actions/upload-artifact@v4
        with:
          name: library-${{ matrix.platform }}
          path: addons/ghost_replay/bin
          if-no-files-found: error
      - name: Build the ghost program
        if: matrix.platform != 'android-arm64'
        run: |
          cargo install --locked --path rust/cli --root target/program
          tar -czf "ghost-$PLATFORM.tar.gz" LICENSE -C target/program/bin .
      - uses: actions/upload-artifact@v4
        if: matrix.platform != 'android-arm64'
        with:
          name: release-ghost-${{ matrix.platform }}
          path: ghost-${{ matrix.platform }}.tar.gz

  package:
    needs: library
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: actions/download-artifact@v4
        with:
          pattern: library-*
          merge-multiple: true
          path: addons/ghost_replay/bin
      - run: cargo xtask package --prebuilt
      - uses: actions/upload-artifact@v4
        with:
          name: release-addon
          path: dist/*.zip

  release:
    if: startsWith(github.ref, 'refs/tags/')
    needs: [test, package]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: release-*
          merge-multiple: true
          path: dist
      - name: Attach the files to the tag's release
        run: |
          test -f "dist/ghost_replay-${GITHUB_REF_NAME#v}.zip"
          gh release view "$GITHUB_REF_NAME" || gh release create "$GITHUB_REF_NAME" --generate-notes
          gh release upload "$GITHUB_REF_NAME" dist/* --clobber
