name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: mamba-org/setup-micromamba@v2
      - name: Install the Rust that the project asks for
        run: |
          version="$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)"
          rustup toolchain install "$version" --profile minimal --component clippy,rustfmt --target wasm32-unknown-unknown
          rustup default "$version"
      - run: .ci/run

  # Not a part of `make lint`: it downloads the advisory database, and its result can change without a commit.
  advisories:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/with-tools rust,deny cargo deny --locked --workspace check advisories
