name: Advisories

on:
  schedule:
    - cron: "17 5 * * 1"
  pull_request:
    paths: [Cargo.lock]
  workflow_call:

permissions:
  contents: read

jobs:
  advisories:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: EmbarkStudios/cargo-deny-action@v2
        with:
          command: check advisories
