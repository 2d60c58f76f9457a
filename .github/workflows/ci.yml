# The checks that need no reference data. The tests that do need it skip; .ci/run runs them.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      TRACKBENCH_REQUIRE_BROWSER: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: |
            setup.cfg
            constraints.txt
      - run: sudo apt-get update && sudo apt-get install -y poppler-utils
      - run: make lint
      - run: make test
      - run: make evaluate
