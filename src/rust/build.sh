#!/bin/sh
# Compiles the crates to src/libthroughline.a, for the target triple $1 if one is given.
# Everything else that it writes is removed, unless CARGO_TARGET_DIR names a place to keep it.
set -e

PATH="$PATH:$HOME/.cargo/bin"
cd rust
trap 'rm -rf scratch' EXIT
mkdir -p scratch
target_dir=${CARGO_TARGET_DIR:-scratch/target}
triple=$1

set -- --release --locked --jobs 2 --target-dir "$target_dir" ${triple:+--target "$triple"}
# A release tarball brings its crates, and then neither the network nor the user's home is touched.
if [ -f vendor.tar.xz ]; then
  xz -dc vendor.tar.xz | tar -xf - -C scratch
  export CARGO_HOME="$PWD/scratch/cargo"
  set -- "$@" --offline --config 'source.crates-io.replace-with="vendored"' \
    --config 'source.vendored.directory="scratch/vendor"'
fi

cargo build "$@"
cp "$target_dir/$triple/release/libthroughline.a" ..
