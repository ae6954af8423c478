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

defaults:
  run:
    shell: bash

jobs:
  test:
    runs-on: ubuntu-24.04
    # Debian has Godot's export templates, and the source that the C# is compiled against.
    container: rust:1.95-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile default
      # `cargo xtask` gets .NET with it.
      - uses: mamba-org/setup-micromamba@v2
      - run: bash .ci/run

  library:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x86_64, os: ubuntu-24.04, targets: x86_64-unknown-linux-gnu, program: true }
          - { platform: linux-arm64, os: ubuntu-24.04, targets: aarch64-unknown-linux-gnu, program: true }
          - { platform: windows-x86_64, os: windows-2025, targets: x86_64-pc-windows-msvc, program: true }
          - { platform: macos, os: macos-26, targets: "aarch64-apple-darwin,x86_64-apple-darwin", program: true }
          - { platform: ios, os: macos-26, targets: aarch64-apple-ios, program: false }
          - { platform: android-arm64, os: ubuntu-24.04, targets: aarch64-linux-android, program: false }
          - { platform: web, os: ubuntu-24.04, targets: wasm32-unknown-emscripten, program: false }
          - { platform: web-threads, os: ubuntu-24.04, targets: wasm32-unknown-emscripten, program: false }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      PLATFORM: ${{ matrix.platform }}
      TARGETS: ${{ matrix.targets }}
    steps:
      - uses: actions/checkout@v6
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component rust-src --target "$TARGETS"
      # `cargo xtask` gets Emscripten with it.
      - uses: mamba-org/setup-micromamba@v2
        if: startsWith(matrix.platform, 'web')
      - run: cargo xtask build --platform "$PLATFORM"
      - run: codesign --verify --all-architectures addons/ghost_replay/bin/macos/libghost_replay.dylib
        if: matrix.platform == 'macos'
      - uses: actions/upload-artifact@v6
        with:
          name: library-${{ matrix.platform }}
          path: addons/ghost_replay/bin
          if-no-files-found: error
      - name: Build the ghost program
        if: matrix.program
        run: |
          cargo xtask build --platform "$PLATFORM" --program target/program
          cp LICENSE target/program
          tar -czf "ghost-$PLATFORM.tar.gz" -C target/program .
      - uses: actions/upload-artifact@v6
        if: matrix.program
        with:
          name: release-ghost-${{ matrix.platform }}
          path: ghost-${{ matrix.platform }}.tar.gz

  package:
    needs: library
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: actions/download-artifact@v7
        with:
          pattern: library-*
          merge-multiple: true
          path: addons/ghost_replay/bin
      - run: cargo xtask package --prebuilt
      - uses: actions/upload-artifact@v6
        with:
          name: release-addon
          path: dist/*.zip

  # These two jobs load the libraries from the zip that is released.
  engine-tests:
    needs: package
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, godot: 4.4.1, asset: linux.x86_64 }
          - { os: ubuntu-24.04, godot: 4.5.1, asset: linux.x86_64 }
          - { os: ubuntu-24.04, godot: 4.6.3, asset: linux.x86_64 }
          - { os: ubuntu-24.04, godot: "4.7", asset: linux.x86_64 }
          - { os: ubuntu-24.04-arm, godot: 4.6.3, asset: linux.arm64 }
          - { os: windows-2025, godot: 4.6.3, asset: win64.exe }
          - { os: windows-2025, godot: "4.7", asset: win64.exe }
          - { os: macos-26, godot: 4.6.3, asset: macos.universal }
          - { os: macos-26, godot: "4.7", asset: macos.universal }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: actions/download-artifact@v7
        with:
          name: release-addon
          path: dist
      - name: Get Godot
        env:
          GH_TOKEN: ${{ github.token }}
          TAG: ${{ matrix.godot }}-stable
          ASSET: Godot_v${{ matrix.godot }}-stable_${{ matrix.asset }}
        working-directory: ${{ runner.temp }}
        run: |
          gh release download "$TAG" --repo godotengine/godot --pattern "$ASSET.zip"
          unzip -q "$ASSET.zip"
          [[ $RUNNER_OS != macOS ]] || ASSET=Godot.app/Contents/MacOS/Godot
          echo "GODOT=$RUNNER_TEMP/$ASSET" >>"$GITHUB_ENV"
      # These machines have no graphics card. The demo's own tests need Godot 4.6.
      - run: cargo xtask test --headless --engine tests/engine --zip dist/*.zip

  web-and-android:
    needs: package
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: actions/download-artifact@v7
        with:
          name: release-addon
          path: dist
      - name: Get Godot and its web templates
        env:
          GH_TOKEN: ${{ github.token }}
          VERSION: 4.6.3
        working-directory: ${{ runner.temp }}
        run: |
          name=Godot_v$VERSION-stable
          gh release download "$VERSION-stable" --repo godotengine/godot \
            --pattern "${name}_linux.x86_64.zip" --pattern "${name}_export_templates.tpz"
          unzip -q "${name}_linux.x86_64.zip"
          templates=$HOME/.local/share/godot/export_templates/$VERSION.stable
          mkdir -p "$templates"
          unzip -qj "${name}_export_templates.tpz" 'templates/web_dlink*' -d "$templates"
          echo "GODOT=$RUNNER_TEMP/${name}_linux.x86_64" >>"$GITHUB_ENV"
      - run: cargo xtask platforms web-release web-threads android --only platforms/web,size --zip dist/*.zip

  release:
    if: startsWith(github.ref, 'refs/tags/')
    needs: [test, engine-tests, web-and-android]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v7
        with:
          pattern: release-*
          merge-multiple: true
          path: dist
      - name: Attach the files to the tag's release
        run: |
          test -f "dist/ghost_replay-${GITHUB_REF_NAME#v}.zip"
          gh release view "$GITHUB_REF_NAME" || gh release create "$GITHUB_REF_NAME" --generate-notes
          gh release upload "$GITHUB_REF_NAME" dist/* --clobber
