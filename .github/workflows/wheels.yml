# Builds the packages and keeps them as artifacts; it publishes nothing. The settings are under
# [tool.cibuildwheel] in pyproject.toml. This workflow has never been run.
name: Wheels

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  wheels:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, platform: linux }
          - { os: ubuntu-24.04-arm, platform: linux }
          - { os: macos-15, platform: macos }
          - { os: macos-15-intel, platform: macos }
          - { os: windows-2022, platform: windows }
          - { os: ubuntu-24.04, platform: pyodide }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python -m pip install "cibuildwheel>=4.4,<5"
      - run: python -m cibuildwheel --platform ${{ matrix.platform }} --output-dir wheelhouse
      - uses: actions/upload-artifact@v6
        with:
          name: wheels-${{ matrix.platform }}-${{ matrix.os }}
          path: wheelhouse/*.whl

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - run: pipx run build --sdist
      - uses: actions/upload-artifact@v6
        with:
          name: sdist
          path: dist/*.tar.gz
