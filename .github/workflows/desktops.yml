# mikiri on a real Windows and a real Mac. This workflow has NOT been run yet.
name: desktops
on: [push, pull_request, workflow_dispatch]
permissions:
  contents: read

jobs:
  train:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python -m pip install --constraint constraints.txt . hypothesis pytest pytest-timeout
      - run: python -m pytest tests/replay/test_replay.py -k sqlite
      - run: mikiri doctor
      - name: Train, go on, score and export
        run: |
          mikiri train breakout --steps 20000 --run "runs/隻狼 run"
          mikiri train breakout --steps 40000 --run "runs/隻狼 run"
          mikiri eval "runs/隻狼 run" --episodes 2 --video game.mp4
          mikiri export "runs/隻狼 run"
      - name: Play the arena's window
        if: runner.os == 'Windows'
        run: mikiri arena --size 640x360 --train --steps 1000
