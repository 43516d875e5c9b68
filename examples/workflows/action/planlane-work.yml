# Carries out one order: a review, a wave of lanes, a fix, or a verification.
# Planlane dispatches it. A run started by hand, or run again, stops before it does any work.
name: planlane-work
run-name: planlane order ${{ inputs.order }}

on:
  workflow_dispatch:
    inputs:
      order:
        description: The order's id
        required: true
        type: string
      kind:
        description: review, lanes or verify
        required: true
        type: string
      commit:
        description: The commit to work on
        required: true
        type: string
      jobs:
        description: The indexes of the lane jobs, as a JSON array
        default: "[]"
        type: string
      pr:
        description: The pull request's number
        required: true
        type: string
  workflow_run:
    workflows: [planlane]
    types: [completed]

permissions: {}

# A run on the default branch could otherwise write caches that every branch reads.
cache-mode: read

jobs:
  lane:
    if: inputs.kind == 'lanes' && inputs.jobs != '[]'
    strategy:
      fail-fast: false
      matrix:
        index: ${{ fromJSON(inputs.jobs || '[]') }}
    runs-on: ubuntu-latest
    permissions:
      actions: read
      contents: read
    steps:
      - name: Check that this run owns the order
        uses: OWNER/planlane@REF
        with:
          job: claim
          order: ${{ inputs.order }}
          commit: ${{ inputs.commit }}

      # Your set-up steps: toolchains, such as actions/setup-go with `cache: false`.
      # They run outside the jail, so they come before the checkout. Anything that runs the
      # pull request's code (npm ci, make) belongs under `setup:` in .github/planlane.yml.

      - uses: actions/checkout@v7
        with:
          ref: ${{ inputs.commit }}
          persist-credentials: false
      - name: Run the lanes
        uses: OWNER/planlane@REF
        with:
          job: lane
          index: ${{ matrix.index }}
          results: ${{ runner.temp }}/planlane
          order: ${{ inputs.order }}
          commit: ${{ inputs.commit }}
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: planlane-lane-${{ matrix.index }}
          path: ${{ runner.temp }}/planlane/out/result.json
          if-no-files-found: ignore
          retention-days: 14

  verify:
    needs: lane
    if: ${{ !cancelled() && (inputs.kind == 'lanes' || inputs.kind == 'verify') }}
    runs-on: ubuntu-latest
    permissions:
      actions: read
      contents: read
    steps:
      - name: Check that this run owns the order
        uses: OWNER/planlane@REF
        with:
          job: claim
          order: ${{ inputs.order }}
          commit: ${{ inputs.commit }}

      # Your set-up steps: the same as in the lane job.

      - uses: actions/checkout@v7
        with:
          ref: ${{ inputs.commit }}
          persist-credentials: false
      - if: inputs.kind == 'lanes' && inputs.jobs != '[]'
        uses: actions/download-artifact@v8
        with:
          pattern: planlane-lane-*
          path: ${{ runner.temp }}/planlane/in
      - name: Verify
        uses: OWNER/planlane@REF
        with:
          job: verify
          review: true # saves two jobs for each review, and needs the keys below
          results: ${{ runner.temp }}/planlane
          order: ${{ inputs.order }}
          commit: ${{ inputs.commit }}
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: planlane-verify
          path: ${{ runner.temp }}/planlane/out/result.json
          if-no-files-found: ignore
          retention-days: 14

  review:
    if: inputs.kind == 'review'
    runs-on: ubuntu-latest
    permissions:
      actions: read
      contents: read
    steps:
      # Your set-up steps: only what installs a harness of your own.

      - uses: actions/checkout@v7
        with:
          ref: ${{ inputs.commit }}
          persist-credentials: false
      - name: Review
        uses: OWNER/planlane@REF
        with:
          job: review
          results: ${{ runner.temp }}/planlane
          order: ${{ inputs.order }}
          commit: ${{ inputs.commit }}
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: planlane-review
          path: ${{ runner.temp }}/planlane/out/result.json
          if-no-files-found: ignore
          retention-days: 14

  # A run dispatched with GITHUB_TOKEN fires no event when it ends, so it takes in its own results.
  # This is a job of its own, to keep the write token off the runners that hold model keys or run the pull request's code.
  settle:
    needs: [lane, verify, review]
    if: always() && github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    timeout-minutes: 75 # it may have to wait an hour for GitHub's API quota
    concurrency:
      group: planlane-${{ inputs.pr }}
      queue: max
    permissions:
      actions: write # dispatch and cancel orders, read their results
      checks: write
      contents: write # the ledger and landings
      issues: write # reactions, labels and answers on issues
      pull-requests: write # the comment, and the draft for an issue
      statuses: write
    steps:
      - uses: OWNER/planlane@REF
        with:
          job: settle
          order: ${{ inputs.order }}

  # Dispatches planlane.yml for a pull request from a fork or Dependabot.
  # GitHub lists no pull request on a fork's run.
  relay:
    if: >-
      startsWith(github.event.workflow_run.event, 'pull_request') &&
      (github.event.workflow_run.head_repository.full_name != github.repository ||
      github.event.workflow_run.actor.login == 'dependabot[bot]' ||
      (github.event.workflow_run.event == 'pull_request_review' && toJSON(github.event.workflow_run.pull_requests) == '[]'))
    runs-on: ubuntu-latest
    timeout-minutes: 75 # it may have to wait an hour for GitHub's API quota
    permissions:
      actions: write
      contents: read # the cached build
      pull-requests: read
    steps:
      - uses: OWNER/planlane@REF
        with:
          job: relay
