#!/usr/bin/env bash
# build.sh [install]: builds target/lacre-VERSION.jar, and with `install` puts it in the local Maven repository.
# It has this platform's native library, or else all those that build-library.sh left in the folder $LIBRARIES.
# Needs a JDK and Maven.
set -euo pipefail
cd "$(dirname "$0")"

rm -rf target/{native,generated,classes,dependency}
library=$(./build-library.sh target/native)
cargo run --locked --quiet --features bindgen -- generate "$library" --language kotlin --no-format --out-dir target/generated
cargo xtask jvm target/generated
if [ -n "${LIBRARIES:-}" ]; then cp -R "$LIBRARIES"/. target/native; fi
mvn --batch-mode --quiet -Dmaven.test.skip "${1:-package}" dependency:copy-dependencies
touch target/lacre-*.jar
