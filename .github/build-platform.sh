#!/usr/bin/env bash
# build-platform.sh PYTHON…: puts this machine's addon, binary, JVM library and a wheel for each Python in dist/.
# PLATFORM is its name in Node's words, such as linux-x64-musl. POLICY is a Linux wheel's.
set -euo pipefail

library=liblacre_node.so exe=""
case "$PLATFORM" in
  darwin-*) library=liblacre_node.dylib ;;
  win32-*) library=lacre_node.dll exe=.exe ;;
esac
mkdir -p dist

cargo build --locked --profile server --package lacre-cli
cp "target/server/lacre$exe" "dist/lacre-$PLATFORM$exe"

# musl links statically by default, and a library cannot.
if [[ "$PLATFORM" == *-musl ]]; then export RUSTFLAGS="-C target-feature=-crt-static"; fi
cargo build --locked --release --package lacre-node
cp "target/release/$library" "dist/$PLATFORM.node"

# JNA has one folder for each processor on Linux, whatever the C library, and glibc's build takes it.
if [[ "$PLATFORM" != *-musl ]]; then bindings/uniffi/build-library.sh dist/jvm; fi

python -m pip install maturin
for interpreter in "$@"; do
  python -m maturin build --locked --release --interpreter "$interpreter" --out dist ${POLICY:+--compatibility "$POLICY"}
done
