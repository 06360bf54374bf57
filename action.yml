name: atlasbot
description: Reviews pull requests with evidence, and pushes only what a maintainer approves
branding:
  icon: check-circle
  color: green

inputs:
  github-token:
    description: The token that reads the repository and posts the results.
    default: ${{ github.token }}
  api-key:
    description: The model's API key. Without one, the tests and the static checks still run.
  provider:
    description: "The model's provider: `kimi`, `openai` (any compatible endpoint), `anthropic`, `gemini` or `azure`."
  model:
    description: The model's name. Each provider has a default.
  base-url:
    description: The address of the model's API.
  command:
    description: "`review`, `atlas`, `weave` or `sweep`. By default it is taken from the event."
  request:
    description: What `atlas` or `weave` should change, or the paths that `sweep` should read.
  pull-request:
    description: The number of the pull request, when the event names none.
  binary:
    description: The path of an atlasbot binary to run, in place of a release or a build.
  prepare-sandbox:
    description: On GitHub-hosted runners, install bubblewrap, the sandbox that tests run in, and allow it the user namespaces that it needs.
    default: "true"

outputs:
  status:
    description: "`VERIFIED` or `UNVERIFIED`. Empty when the event started nothing."
    value: ${{ steps.atlasbot.outputs.status }}
  blocking:
    description: The number of blocking findings.
    value: ${{ steps.atlasbot.outputs.blocking }}
  proposal:
    description: The id of the proposal that waits for approval, if there is one.
    value: ${{ steps.atlasbot.outputs.proposal }}
  receipt:
    description: The path of the receipt, a JSON file with the verdict, the findings and the evidence.
    value: ${{ steps.atlasbot.outputs.receipt }}

# Inputs reach scripts only through `env`, so that no input is ever read as shell code.
runs:
  using: composite
  steps:
    - name: Find the binary
      id: find
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
        INPUT_BINARY: ${{ inputs.binary }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/find.sh"

    # A runner downloads every action that is named here, even for a step that it skips. Going through a
    # local action, which find.sh puts in the workspace, keeps actions/cache out of runs that build nothing.
    - name: Restore an earlier build
      if: steps.find.outputs.cache-key != ''
      continue-on-error: true
      uses: ./.atlasbot-cache # zizmor: ignore[self-repository]
      with:
        operation: restore
        path: ${{ steps.find.outputs.binary }}
        key: ${{ steps.find.outputs.cache-key }}

    - name: Build from source
      id: build
      if: steps.find.outputs.cache-key != ''
      shell: bash
      env:
        BINARY: ${{ steps.find.outputs.binary }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/build.sh"

    - name: Save the build
      if: steps.build.outputs.built == 'true'
      continue-on-error: true
      uses: ./.atlasbot-cache # zizmor: ignore[self-repository]
      with:
        operation: save
        path: ${{ steps.find.outputs.binary }}
        key: ${{ steps.find.outputs.cache-key }}

    - name: Leave the workspace as it was
      if: always() && steps.find.outputs.cache-key != ''
      shell: bash
      run: rm -rf "$GITHUB_WORKSPACE/.atlasbot-cache"

    - name: Prepare the sandbox
      if: inputs.prepare-sandbox == 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/sandbox.sh"

    - name: Run atlasbot
      id: atlasbot
      shell: bash
      env:
        BINARY: ${{ steps.find.outputs.binary }}
        ATLASBOT_SANDBOX__INSTALL_SERVICES: ${{ inputs.prepare-sandbox == 'true' && runner.environment == 'github-hosted' && !env.ACT }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_API_KEY: ${{ inputs.api-key }}
        INPUT_PROVIDER: ${{ inputs.provider }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_BASE_URL: ${{ inputs.base-url }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_REQUEST: ${{ inputs.request }}
        INPUT_PULL_REQUEST: ${{ inputs.pull-request }}
      run: exec "$BINARY" action
