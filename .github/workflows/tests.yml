name: tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-2025, macos-15, macos-15-intel]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}

      # No runner has a GPU. On Linux the test command installs Mesa, macOS has Apple's software
      # renderer, and Windows has only OpenGL 1.1.
      - name: Install software OpenGL
        if: runner.os == 'Windows'
        uses: ssciwr/setup-mesa-dist-win@v3
      - name: Make the screen large enough for the window's tests
        if: runner.os == 'Windows'
        shell: powershell
        run: |
          Set-DisplayResolution -Width 1920 -Height 1080 -Force
          Add-Content $env:GITHUB_ENV "GALLIUM_DRIVER=llvmpipe"
      # Ubuntu's Chromium is a snap, which cannot read the tests' folders.
      - name: Use the runner's Chrome
        if: runner.os == 'Linux'
        run: echo "ALPHASTAGE_CHROMIUM=google-chrome" >> "$GITHUB_ENV"

      - run: python scripts/bootstrap.py test -q
      - if: runner.os == 'Linux' && matrix.python == '3.11'
        run: scripts/lint.sh
