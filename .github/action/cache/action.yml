name: atlasbot's build cache
description: Restores or saves a binary that was built from source. Only atlasbot's own action uses this.

inputs:
  operation:
    description: "`restore` or `save`."
    required: true
  path:
    description: The binary.
    required: true
  key:
    description: Names the source and the platform.
    required: true

runs:
  using: composite
  steps:
    - if: inputs.operation == 'restore'
      uses: actions/cache/restore@8b402f58fbc84540c8b491a91e594a4576fec3d7 # v5.0.2
      with:
        path: ${{ inputs.path }}
        key: ${{ inputs.key }}
    - if: inputs.operation == 'save'
      uses: actions/cache/save@8b402f58fbc84540c8b491a91e594a4576fec3d7 # v5.0.2
      with:
        path: ${{ inputs.path }}
        key: ${{ inputs.key }}
