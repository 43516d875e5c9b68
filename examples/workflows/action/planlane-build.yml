# Builds Planlane once, so that other jobs download it instead of building it.
# They run what this workflow uploads, so it must never check out or run a branch's code.
# With a released version of the action, or the input `binary`, you can delete it.
name: planlane-build

on:
  push:
    branches: ["**"]
    paths: [.github/workflows/planlane-build.yml]
  schedule:
    - cron: "23 4 * * 1"
  workflow_dispatch:

permissions: {}

# A run on the default branch could otherwise write caches that every branch reads.
cache-mode: read

jobs:
  build:
    if: github.event_name != 'push' || github.ref == format('refs/heads/{0}', github.event.repository.default_branch)
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - id: install
        uses: OWNER/planlane@REF
        with:
          job: install
          token: ""
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ steps.install.outputs.artifact }}
          path: ${{ steps.install.outputs.binary }}
          retention-days: 15
