name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0  # pip cannot install from a shallow clone
      - uses: astral-sh/setup-uv@v6
      - run: bash .ci/run lint install oldest newest tests
      - run: bash .ci/run cuda
        if: runner.os == 'Linux'
