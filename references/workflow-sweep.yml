name: atlasbot sweep

on:
  schedule:
    - cron: "17 3 * * 1" # Mondays at 03:17 UTC
  workflow_dispatch:

permissions: {}

# Each sweep goes on from where the last one stopped, so they take turns.
concurrency:
  group: atlasbot-sweep
  cancel-in-progress: false

jobs:
  sweep:
    name: sweep
    runs-on: ubuntu-24.04
    timeout-minutes: 130 # `limits.minutes`, and time to build and to report
    permissions:
      contents: write # what has been read and found, under refs/atlasbot/
      issues: write # the one issue
    steps:
      - uses: OWNER/atlasbot@v0.1.0 # zizmor: ignore[unpinned-uses]
        with:
          api-key: ${{ secrets.ATLASBOT_API_KEY }}
          command: sweep
