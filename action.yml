name: trimsail repo
description: Shows what a repository's images could save, and fails if that is too much
inputs:
  path:
    description: The repository, or a folder of it
    default: .
  allowed-bytes:
    description: The job fails if more bytes than this could be saved
    default: "100000"
  keep-name:
    description: Globs of images that must not be renamed, one a line
    default: ""
  exclude:
    description: Globs of files to leave alone, one a line
    default: ""
runs:
  using: composite
  steps:
    - name: Build trimsail, unless it is installed
      shell: bash
      run: |
        if ! command -v trimsail > /dev/null; then
          cargo install --locked --no-default-features --root "$RUNNER_TEMP/trimsail" --path "$GITHUB_ACTION_PATH/crates/trimsail"
          echo "$RUNNER_TEMP/trimsail/bin" >> "$GITHUB_PATH"
        fi
    - name: Check the images
      shell: bash
      env:
        FOLDER: ${{ inputs.path }}
        ALLOWED_BYTES: ${{ inputs.allowed-bytes }}
        KEEP_NAME: ${{ inputs.keep-name }}
        EXCLUDE: ${{ inputs.exclude }}
      run: |
        flags=(--markdown "--check=$ALLOWED_BYTES")
        while IFS= read -r glob; do [ -z "$glob" ] || flags+=("--keep-name=$glob"); done <<< "$KEEP_NAME"
        while IFS= read -r glob; do [ -z "$glob" ] || flags+=("--exclude=$glob"); done <<< "$EXCLUDE"
        trimsail repo "${flags[@]}" -- "$FOLDER" | tee -a "$GITHUB_STEP_SUMMARY"
