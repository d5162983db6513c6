# A tag such as v0.3.0 builds every package, tries each on its platform, and publishes them.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  CARGO_INCREMENTAL: "0"
  RUSTUP_TOOLCHAIN: "1.95"

defaults:
  run:
    shell: bash

jobs:
  test:
    uses: ./.github/workflows/test.yml

  advisories:
    uses: ./.github/workflows/advisories.yml

  package:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm, image: "node:20-buster" }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm, image: "node:22-alpine" }
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04, image: "node:20-buster" }
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04, image: "node:22-alpine" }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Check that the tag is the version
        run: test "v$(cargo pkgid trimsail | sed 's/.*[#@]//')" = "$GITHUB_REF_NAME"
      - run: scripts/package target/packages ${{ matrix.target }}
      - name: Try the packages
        if: ${{ !matrix.image }}
        run: node packaging/check/smoke.js target/packages
      - name: Try the packages on glibc 2.28 or on musl
        if: matrix.image
        run: docker run --rm --volume "$PWD:/source:ro" --workdir /source ${{ matrix.image }} node packaging/check/smoke.js target/packages
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: target/packages

  publish:
    needs: [test, advisories, package]
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: targets
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          registry-url: https://registry.npmjs.org
      - name: Gather the files, of which some come from every target
        run: mkdir packages && for folder in targets/*; do cp "$folder"/* packages; done
      # While any platform's package is missing from the registry, `npm ci` refuses its users' lock files.
      - name: Publish to npm, the platforms' packages first
        run: |
          version=${GITHUB_REF_NAME#v}
          for tarball in ./packages/trimsail*-{darwin,linux,win32}-*.tgz ./packages/trimsail{,-sharp}-"$version".tgz; do
            name=$(tar xzOf "$tarball" package/package.json | jq --raw-output .name)
            # A run that failed part way can be repeated.
            [[ $(npm view "$name@$version" version 2>/dev/null) == "$version" ]] || npm publish --access public "$tarball"
          done
      - name: Make the GitHub release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" packages/* --repo "$GITHUB_REPOSITORY" --verify-tag --notes "CHANGELOG.md lists the changes and the upgrade steps."
