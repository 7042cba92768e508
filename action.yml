name: hpa-handover check
description: Find the Argo CD apps whose next sync would drop autoscaled pods
inputs:
  paths:
    description: The paths to check, one on each line
    default: .
  base:
    description: The revision to compare with. On a pull request, its target, which needs a checkout with fetch-depth 2 or 0
    default: ${{ github.event_name == 'pull_request' && format('{0}^1', github.sha) || '' }}
  args:
    description: More arguments of hpa-handover check, one on each line, such as --guard=keep or --report=sarif=check.sarif
    default: ""
runs:
  using: composite
  steps:
    - name: Download hpa-handover
      id: download
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: bash "$GITHUB_ACTION_PATH/hack/action-download.sh"
    # With no release to download, the program is built once for each version of its source. Pull requests share
    # only a cache that a run on their target branch has saved.
    - id: cache
      if: steps.download.outputs.build-key
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/hpa-handover
        key: ${{ steps.download.outputs.build-key }}
    - if: steps.download.outputs.build-key && steps.cache.outputs.cache-hit != 'true'
      uses: actions/setup-go@v5
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - name: Build hpa-handover
      if: steps.download.outputs.build-key && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: CGO_ENABLED=0 go build -C "$GITHUB_ACTION_PATH" -o "$RUNNER_TEMP/hpa-handover" ./cmd/hpa-handover
    # Saved here and not at the job's end, which a failed check would prevent.
    - if: steps.download.outputs.build-key && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/hpa-handover
        key: ${{ steps.download.outputs.build-key }}
    - name: Check
      shell: bash
      # Inputs reach the script as variables, so that the shell never reads them as code.
      env:
        CHECK_PATHS: ${{ inputs.paths }}
        CHECK_BASE: ${{ inputs.base }}
        CHECK_ARGS: ${{ inputs.args }}
      run: |
        args=(--output=github "--report=markdown=$GITHUB_STEP_SUMMARY")
        if [[ -n $CHECK_BASE ]]; then args+=("--base=$CHECK_BASE"); fi
        while read -r line; do
          if [[ -n $line ]]; then args+=("$line"); fi
        done <<<"$CHECK_ARGS"$'\n--\n'"$CHECK_PATHS"
        "$RUNNER_TEMP/hpa-handover" check "${args[@]}"
