# Sourced by each command in tools/. Goes to the repository's root and puts R and Rust on PATH:
# the user's own, or else a conda environment. All that it installs lies under $cache.
set -euo pipefail
if [ -d "${THROUGHLINE_DATA:-}" ]; then
  THROUGHLINE_DATA=$(cd "$THROUGHLINE_DATA" && pwd)
fi
cd "$(dirname "${BASH_SOURCE[0]}")/.."

cache=${THROUGHLINE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/throughline}
export PATH="$PATH:$HOME/.cargo/bin"
# One for each checkout, because cargo would take another's newer build for this one's.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$cache/target-$(pwd | cksum | cut -d ' ' -f 1)}

# use_conda FOLDER WHAT COMMAND...: creates the environment once, and puts it on PATH.
use_conda() {
  local folder=$1 what=$2 conda
  shift 2
  if [ ! -f "$folder/complete" ]; then
    conda=$(type -P micromamba mamba conda | head -n 1) || true
    if [ -z "$conda" ]; then
      echo "Install $what, or else micromamba, mamba or conda, and run this again." >&2
      exit 1
    fi
    echo "No $what found: installing it in $folder" >&2
    rm -rf "$folder"
    "$conda" "$@" --quiet --yes --prefix "$folder" >&2
    touch "$folder/complete"
  fi
  export PATH="$folder/bin:$PATH"
}

if ! type -P cargo >/dev/null; then
  use_conda "$cache/rust" Rust create --channel conda-forge rust
fi
if ! type -P Rscript >/dev/null; then
  use_conda "$cache/r-$(cksum <environment.yml | cut -d ' ' -f 1)" R env create --file environment.yml
fi

# One library for each R, ahead of the user's own, which is left as it is.
library=$cache/library-$(R RHOME | cksum | cut -d ' ' -f 1)
mkdir -p "$library"
export R_LIBS=$library${R_LIBS:+:$R_LIBS}

# need_packages FIELD...: installs from CRAN what is missing of these fields of DESCRIPTION.
need_packages() {
  Rscript tools/install-packages.R "$@"
}

install_throughline() {
  need_packages Imports
  echo "Installing throughline (the first time compiles Rust for a minute or two)" >&2
  if ! R CMD INSTALL --clean --library="$library" . >"$cache/install.log" 2>&1; then
    cat "$cache/install.log" >&2
    exit 1
  fi
}
