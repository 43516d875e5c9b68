# Runs Planlane's loop without a server. It never checks out a pull request.
name: planlane

on:
  pull_request:
    types: [opened, synchronize, reopened, closed, edited, labeled, ready_for_review, converted_to_draft]
  pull_request_review:
    types: [submitted, dismissed]
  issue_comment:
    types: [created, edited, deleted]
  merge_group:
  workflow_dispatch:
    inputs:
      pr:
        description: The number of the pull request to look at
        required: true
        type: string
      issue:
        description: That number is an issue's
        type: boolean
  push:
    branches: ["**"]
    paths: [.github/planlane.yml, .github/planlane.yaml, .thunderkit/config.json]

permissions: {}

# A run on the default branch could otherwise write caches that every branch reads.
cache-mode: read

jobs:
  reconcile:
    # Runs for forks and Dependabot have a read-only token. They do nothing
    # here, and the relay job of planlane-work.yml dispatches this workflow for them.
    if: >-
      github.event_name == 'workflow_dispatch' ||
      github.event_name == 'merge_group' ||
      (startsWith(github.event_name, 'pull_request') &&
      github.event.pull_request.head.repo.full_name == github.repository &&
      github.actor != 'dependabot[bot]' &&
      (github.event.action != 'labeled' || startsWith(github.event.label.name, 'planlane:')) &&
      (github.event.action != 'edited' || github.event.changes.base) &&
      (github.event.review.state != 'commented' || contains(github.event.review.body, '/planlane'))) ||
      (github.event_name == 'issue_comment' &&
      (github.event.issue.pull_request || github.event.action == 'created') &&
      github.event.sender.type != 'Bot' &&
      ((github.event.action == 'created' && startsWith(github.event.comment.body, '/planlane')) ||
      (github.event.action == 'edited' &&
      (contains(github.event.comment.body, '/planlane stop') || contains(github.event.comment.body, '/planlane revoke'))) ||
      (github.event.action != 'created' &&
      github.event.comment.user.login == 'github-actions[bot]' &&
      contains(github.event.changes.body.from || github.event.comment.body, '<!-- planlane'))))
    runs-on: ubuntu-latest
    timeout-minutes: 75 # it may have to wait an hour for GitHub's API quota
    # Jobs queue, as one that is displaced stays on the pull request as a cancelled check.
    # Of those that only wait for the API quota, one is enough.
    concurrency:
      group: planlane-${{ github.event.pull_request.number || github.event.issue.number || inputs.pr || github.event.merge_group.head_sha }}
      queue: ${{ startsWith(inputs.pr, 'after-') && 'single' || 'max' }}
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
          job: reconcile

  # Further down a comment, a command may be only a quote. This job reads it outside the
  # concurrency group and with no request to GitHub, and dispatches this workflow if it is real.
  relay:
    if: >-
      github.event_name == 'issue_comment' &&
      github.event.action == 'created' &&
      github.event.sender.type != 'Bot' &&
      contains(github.event.comment.body, '/planlane') &&
      !startsWith(github.event.comment.body, '/planlane')
    runs-on: ubuntu-latest
    timeout-minutes: 75 # it may have to wait an hour for GitHub's API quota
    permissions:
      actions: write
      contents: read # the cached build
    steps:
      - uses: OWNER/planlane@REF
        with:
          job: relay

  # Dispatches this workflow for each pull request that a new config may bear on.
  sweep:
    if: github.event_name == 'push' && github.ref == format('refs/heads/{0}', github.event.repository.default_branch)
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
