# Sourced by `run` and `lint`. Changes to the repository's root, with `ogdsl` and the pinned Python
# environment on PATH, and with the catalogue generated in $generated and installed.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
venv=$target/python/venv
generated=$target/python/generated

# With the whole workspace selected, the dependencies have the features that `cargo test` has built them with.
cargo build --quiet --workspace --bin ogdsl &
build=$!
if ! cmp -s tests/python/requirements.txt "$venv/requirements.txt"; then
    python3 -m venv --clear "$venv"
    # uv fetches and unpacks PyTorch's gigabytes several times as fast as pip. Triton is for GPUs only.
    "$venv/bin/pip" install --quiet uv==0.14.1
    "$venv/bin/uv" pip install --quiet --python "$venv" -r tests/python/requirements.txt --excludes <(echo triton)
    cp tests/python/requirements.txt "$venv"
fi
wait $build

export VIRTUAL_ENV=$venv PATH=$venv/bin:$target/debug:$PATH
unset OGDSL_BIN OGDSL_IMPL
ogdsl gen --out "$generated"
uv pip install --quiet --no-build-isolation --no-deps --reinstall "$generated"
