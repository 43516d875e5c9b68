name: download-artifact (stand-in)
description: Copies the run's matching artifacts. As with the real action, a lone one gets no folder of its own.
inputs:
  pattern:
    description: A glob over the artifacts' names.
  path:
    description: The folder to copy into.
runs:
  using: composite
  steps:
    - shell: bash
      env:
        PATTERN: ${{ inputs.pattern }}
        FOLDER: ${{ inputs.path }}
      run: |
        shopt -s nullglob
        found=("$SANDBOX_ARTIFACTS"/$PATTERN)
        mkdir -p "$FOLDER"
        case ${#found[@]} in
          0) ;;
          1) cp -R "${found[0]}/." "$FOLDER" ;;
          *) cp -R "${found[@]}" "$FOLDER" ;;
        esac
