name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      # The crate's rust-version, so that a newer clippy cannot fail an unrelated change.
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: .ci/run
