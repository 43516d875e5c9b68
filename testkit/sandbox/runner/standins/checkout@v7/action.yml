name: checkout (stand-in)
description: Fetches one commit of the sandbox's repository, and stores no credentials.
inputs:
  ref:
    description: The commit.
  persist-credentials:
    description: Ignored.
runs:
  using: composite
  steps:
    - shell: bash
      env:
        REF: ${{ inputs.ref || github.sha }}
      run: |
        git init --quiet --template= .
        git fetch --quiet --no-auto-gc --depth 1 -- "$SANDBOX_GIT_URL" "$REF"
        git checkout --quiet --detach FETCH_HEAD
