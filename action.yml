name: Planlane
description: Check, review, gate and run the implementation plan in a pull request.
branding:
  icon: git-merge
  color: blue

inputs:
  job:
    description: >-
      What to do. check is the plan check alone, and install only provides the binary. The generated
      workflows use reconcile, sweep, relay, settle, claim, lane, verify and review.
    default: reconcile
  token:
    description: The GitHub token.
    default: ${{ github.token }}
  landing-token:
    description: >-
      For reconcile and settle, an App's token that may write contents. Landings that it pushes start the
      repository's own workflows. Without it, they are pushed with the input token.
  paths:
    description: For check, the plans or folders to check, one to a line. Without it, every plan is checked.
  strict:
    description: For check, true fails a blocked plan as well as an invalid one.
    default: "false"
  order:
    description: The id of the order, in the work workflow.
  commit:
    description: >-
      For check, the commit to check, if not the event's. In the work workflow, the commit that it
      checks out, which must be the order's.
  index:
    description: The lane job's place in the order, from 0.
  review:
    description: For verify, true has the same job go on to review the work. The step then needs the reviewers' keys.
    default: "false"
  app:
    description: The slug of the GitHub App that keeps the ledger. Leave it empty in Action-only mode.
  results:
    description: A folder outside the checkout. A job writes out/result.json there, and verify reads in/.
  binary:
    description: The absolute path of a planlane binary. Without it, the action downloads or builds one.

outputs:
  verdict:
    description: After check, the worst verdict among the plans. One of invalid, blocked, ready or not_a_plan.
    value: ${{ steps.run.outputs.verdict }}
  report:
    description: After check, the path of the JSON report.
    value: ${{ steps.run.outputs.report }}
  sarif:
    description: After check, the path of the SARIF report.
    value: ${{ steps.run.outputs.sarif }}
  state:
    description: After reconcile or settle, the pull request's state. One of success, pending, failure or error.
    value: ${{ steps.run.outputs.state }}
  reason:
    description: After reconcile or settle, the reason for that state, on one line. It can quote the plan.
    value: ${{ steps.run.outputs.reason }}
  binary:
    description: The absolute path of the planlane binary.
    value: ${{ inputs.binary || steps.start.outputs.binary }}
  artifact:
    description: The name under which planlane-build.yml caches the binary.
    value: ${{ steps.start.outputs.artifact }}

runs:
  using: composite
  steps:
    # This changes neither PATH nor the job's Go settings. A later use of the
    # action in the same job finds it done.
    - name: Get Planlane
      id: start
      if: inputs.binary == ''
      shell: bash
      env:
        INPUT_TOKEN: ${{ inputs.token }}
        PLANLANE_SOURCE: ${{ github.action_path }}
      run: bash "$PLANLANE_SOURCE/action/start.sh"

    # Only on GitHub's throwaway machines. If this fails, a job that needs the
    # jail says what is missing, and one with `jail: none` goes on.
    - name: Install bubblewrap
      if: >-
        runner.environment == 'github-hosted' && runner.os == 'Linux' &&
        contains(fromJSON('["lane", "verify", "review"]'), inputs.job)
      continue-on-error: true
      shell: bash
      run: |
        if ! command -v bwrap >/dev/null; then
          sudo apt-get install -qy bubblewrap || { sudo apt-get update -q && sudo apt-get install -qy bubblewrap; }
        fi
        if ! bwrap --unshare-all --ro-bind / / true 2>/dev/null; then
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
        fi

    - name: Run Planlane
      id: run
      if: inputs.job != 'install'
      shell: bash
      env:
        INPUT_JOB: ${{ inputs.job }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_LANDING_TOKEN: ${{ inputs.landing-token }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_ORDER: ${{ inputs.order }}
        INPUT_COMMIT: ${{ inputs.commit }}
        INPUT_INDEX: ${{ inputs.index }}
        INPUT_REVIEW: ${{ inputs.review }}
        INPUT_APP: ${{ inputs.app }}
        INPUT_RESULTS: ${{ inputs.results }}
        INPUT_BINARY: ${{ inputs.binary || steps.start.outputs.binary }}
      run: |
        if [[ "$INPUT_BINARY" != /* && "$RUNNER_OS $INPUT_BINARY" != "Windows "[A-Za-z]:[\\/]* ]]; then
          echo "::error::The input 'binary' is a relative path, which a pull request's checkout could supply. Give an absolute path."
          exit 1
        fi
        exec "$INPUT_BINARY" action
