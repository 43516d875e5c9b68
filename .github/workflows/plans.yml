# Checks the example plans with the action as this commit has it.
name: plans

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  plans:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Put the project that the example plan is for at the root
        run: cp -R examples/greeter/. .
      - id: check
        uses: ./
        with:
          job: check
          paths: examples/more-languages.md
          strict: true
      - name: Fail if the example is no longer read as a plan
        env:
          VERDICT: ${{ steps.check.outputs.verdict }}
        run: test "$VERDICT" = ready
