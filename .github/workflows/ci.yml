name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  venv:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - run: bash .ci/run
      - uses: actions/upload-artifact@v4
        with:
          name: report
          path: report/report*

  conda:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-file: environment.yml
      - run: make report PRESET=quick
        shell: bash -el {0}

  floors:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: bash .ci/floors

  # The README's commands, each with the newest Python that it admits. Stored outputs of notebooks are not
  # compared here, since chaotic learning magnifies the last digit of another system's maths library.
  systems:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.14" }
          - { os: windows-latest, python: "3.14" }
          - { os: macos-latest, python: "3.14" }
          - { os: macos-15-intel, python: "3.13" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: constraints.txt
      - if: runner.os != 'Windows'
        run: make report test-library PRESET=quick
      - if: runner.os == 'Windows'
        # The accents are those of a user's own folder. Bash, unlike PowerShell, stops at a failed command.
        shell: bash
        run: |
          python -m venv "$RUNNER_TEMP/Můj účet"
          bin="$RUNNER_TEMP/Můj účet/Scripts"
          "$bin/pip" install --only-binary :all: -c constraints.txt ".[dev]"
          "$bin/heaters-report" --preset quick
          "$bin/pip" install --no-deps --editable .
          "$bin/pytest" --numprocesses auto --dist loadfile
