# Makes good any event that GitHub lost. On a private repository each run is billed as a minute.
# It has a file of its own because GitHub turns off a public repository's scheduled workflows after 60 quiet days.
name: planlane-sweep

on:
  schedule:
    - cron: "17 2,8,14,20 * * *"
  workflow_dispatch:

permissions: {}

# A run on the default branch could otherwise write caches that every branch reads.
cache-mode: read

jobs:
  sweep:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      actions: write
      checks: read
      contents: read
      issues: read
      pull-requests: read
      statuses: read
    steps:
      - uses: OWNER/planlane@REF
        with:
          job: sweep
