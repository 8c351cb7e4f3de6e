name: waitknot
description: Finds Kubernetes installs that will wait forever, and says which wait to cut
branding: {icon: scissors, color: red}

inputs:
  paths:
    description: What to check, one to a line. Together they are one install
    default: .
  fail-on:
    description: The least that fails the step, which is error, warning or gap
    default: error
  allow-incomplete:
    description: Whether the step may pass though some of the input could not be read
    default: "false"
  fetch:
    description: Whether to bring charts, remote bases and other sources into a cache. It may also be charts
    default: "true"
  config:
    description: A file of settings. By default, waitknot.yaml at the top of the folder or of the checkout
  baseline:
    description: An earlier JSON report, whose findings do not fail the step
  cluster-domain:
    description: The cluster's DNS domain
  arguments:
    description: More arguments for `waitknot check`, one to a line
  sarif-file:
    description: Where to write SARIF as well
  version:
    description: The tag of the release to download. By default, the tag that the action is used at
  program:
    description: A waitknot that is installed already, in place of a download
  token:
    description: For the download
    default: ${{ github.token }}

outputs:
  status:
    description: 0 for nothing at the failing level, 1 for findings, 2 for input that could not be read
    value: ${{ steps.check.outputs.status }}

runs:
  using: composite
  steps:
    # A key is written once, so each run saves under its own and starts from the newest.
    - if: inputs.fetch != 'false'
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/waitknot-cache
        key: waitknot-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: waitknot-
    - id: check
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action"'
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_ALLOW_INCOMPLETE: ${{ inputs.allow-incomplete }}
        INPUT_FETCH: ${{ inputs.fetch }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_CLUSTER_DOMAIN: ${{ inputs.cluster-domain }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_VERSION: ${{ inputs.version }}
        INPUT_PROGRAM: ${{ inputs.program }}
        INPUT_TOKEN: ${{ inputs.token }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
