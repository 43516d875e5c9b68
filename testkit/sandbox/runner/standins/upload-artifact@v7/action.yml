name: upload-artifact (stand-in)
description: Keeps one file, if it exists, as an artifact of the run.
inputs:
  name:
    description: The artifact's name.
  path:
    description: The file.
  if-no-files-found:
    description: Ignored.
  retention-days:
    description: Ignored.
runs:
  using: composite
  steps:
    - shell: bash
      env:
        NAME: ${{ inputs.name }}
        FILE: ${{ inputs.path }}
      run: |
        if [ -f "$FILE" ]; then
          mkdir "$SANDBOX_ARTIFACTS/$NAME"
          cp "$FILE" "$SANDBOX_ARTIFACTS/$NAME"
        fi
