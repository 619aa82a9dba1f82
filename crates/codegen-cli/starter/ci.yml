name: CI
on: [push, pull_request]
permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      # The runner must be able to reach the ogdsl in Cargo.toml: give it a `git` URL, not a local `path`.
      - name: Install the ogdsl that this crate depends on
        run: |
          manifest=$(cargo metadata --format-version 1 | jq -r '.packages[] | select(.name == "ogdsl") | .manifest_path')
          cargo install --locked --path "$(dirname "$manifest")/../codegen-cli"
      - run: ogdsl gen --check
      - run: ogdsl test
      - run: cargo test
