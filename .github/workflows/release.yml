# Builds the archives of a release, and makes a draft of it. docs/releasing.md has the steps.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95.0"

defaults:
  run:
    shell: bash

jobs:
  linux:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo xtask dist
      - uses: actions/upload-artifact@v6
        with:
          name: linux
          path: target/dist/*
          if-no-files-found: error

  others:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: macos-15, platform: aarch64-macos, program: conduct }
          - { runner: macos-15-intel, platform: x86_64-macos, program: conduct }
          - { runner: windows-2025, platform: x86_64-windows, program: conduct.exe }
    runs-on: ${{ matrix.runner }}
    env:
      PLATFORM: ${{ matrix.platform }}
      PROGRAM: target/shipped/${{ matrix.program }}
      # So that the program needs no Visual C++ runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo build --locked --profile shipped --package conduct-cli
      - name: Try the program
        run: |
          export CONDUCT_HOME="$RUNNER_TEMP/conduct"
          "$PROGRAM" verify examples/bundle.json --jwks examples/jwks.json
          "$PROGRAM" record examples/claude-code.jsonl | "$PROGRAM" verify -
      - name: Pack it
        run: |
          name="conduct-$("$PROGRAM" --version | cut -d ' ' -f 2)-$PLATFORM"
          mkdir "$name"
          cp -R "$PROGRAM" CHANGELOG.md LICENSE README.md SECURITY.md docs examples "$name"
          tar -czf "$name.tar.gz" "$name"
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.platform }}
          path: conduct-*.tar.gz
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: [linux, others]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - name: Make the draft
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          test -f "conduct-spec-${GITHUB_REF_NAME#v}.tar.gz" # The tag is the crates' version.
          sha256sum -- conduct-*-macos.tar.gz conduct-*-windows.tar.gz >>SHA256SUMS
          sha256sum --check SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes "See CHANGELOG.md." ./*
