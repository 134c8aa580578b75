#!/usr/bin/env bash
# build-library.sh FOLDER: builds this platform's native library into the subfolder where JNA looks, and prints its path.
set -euo pipefail

case "$(uname -s)" in
  Linux) system=linux library=liblacre_uniffi.so ;;
  Darwin) system=darwin library=liblacre_uniffi.dylib ;;
  *) system=win32 library=lacre_uniffi.dll ;;
esac
folder="$1/$system-$(uname -m | sed 's/x86_64/x86-64/; s/arm64/aarch64/')"

cargo build --locked --release --package lacre-uniffi
mkdir -p "$folder"
cp "${CARGO_TARGET_DIR:-$(dirname "$0")/../../target}/release/$library" "$folder"
echo "$folder/$library"
