name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # glibc builds run in manylinux, so that they load on older systems, and musl builds in Alpine.
  linux:
    strategy:
      matrix:
        machine:
          - { runner: ubuntu-24.04, arch: x86_64, node: x64 }
          - { runner: ubuntu-24.04-arm, arch: aarch64, node: arm64 }
        libc:
          - { image: manylinux_2_28, suffix: "" }
          - { image: musllinux_1_2, suffix: "-musl" }
    runs-on: ${{ matrix.machine.runner }}
    env:
      PLATFORM: linux-${{ matrix.machine.node }}${{ matrix.libc.suffix }}
      POLICY: ${{ matrix.libc.image }}
      IMAGE: quay.io/pypa/${{ matrix.libc.image }}_${{ matrix.machine.arch }}
    steps:
      - uses: actions/checkout@v4
      - name: Build
        run: |
          docker run --rm --volume "$PWD:/lacre" --workdir /lacre --env PLATFORM --env POLICY "$IMAGE" bash -ec "
            curl --proto =https --silent --fail https://sh.rustup.rs | sh -s -- -y --profile minimal
            PATH=/root/.cargo/bin:/opt/python/cp311-cp311/bin:\$PATH .github/build-platform.sh python3.11 python3.14t"
      - uses: actions/upload-artifact@v4
        with: { name: "platform-${{ env.PLATFORM }}", path: dist }

  desktop:
    strategy:
      matrix:
        include:
          - { runner: macos-15, platform: darwin-arm64 }
          - { runner: macos-15-intel, platform: darwin-x64 }
          - { runner: windows-2025, platform: win32-x64 }
    runs-on: ${{ matrix.runner }}
    env:
      PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v4
      - id: free-threaded
        uses: actions/setup-python@v5
        with: { python-version: 3.14t }
      - id: oldest
        uses: actions/setup-python@v5
        with: { python-version: "3.11" }
      - name: Build
        shell: bash
        env:
          OLDEST: ${{ steps.oldest.outputs.python-path }}
          FREE_THREADED: ${{ steps.free-threaded.outputs.python-path }}
        run: .github/build-platform.sh "$OLDEST" "$FREE_THREADED"
      - uses: actions/upload-artifact@v4
        with: { name: "platform-${{ matrix.platform }}", path: dist }

  packages:
    needs: [linux, desktop]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 24 }
      - uses: actions/setup-java@v4
        with: { distribution: temurin, java-version: 17 }
      - uses: actions/download-artifact@v4
        with: { pattern: platform-*, path: dist, merge-multiple: true }
      - name: Pack one tarball with every addon, and the sdist
        run: |
          mkdir -p npm/lib/native && mv dist/*.node npm/lib/native
          npm ci --ignore-scripts
          node npm/build/main.mjs --keep-addons
          npm pkg delete scripts
          npm pack --pack-destination dist
          pipx run maturin sdist --out dist
      - name: Pack one jar with every library
        run: |
          LIBRARIES="$PWD/dist/jvm" bindings/uniffi/build.sh
          rm -r dist/jvm && cp bindings/uniffi/target/lacre-*.jar dist
      - uses: actions/upload-artifact@v4
        with: { name: release, path: dist }
