name: atlasbot

on:
  pull_request:
    types: [opened, reopened, synchronize, ready_for_review, edited, closed]
  merge_group:
  # Commands need write permission, looked up live, and a pull request's code runs only in the sandbox.
  issue_comment: # zizmor: ignore[dangerous-triggers]
    types: [created]
  pull_request_review_comment:
    types: [created]
  workflow_run:
    workflows: [CI] # the names of the workflows that test a pull request
    types: [completed]
  # Where atlasbot is built from source, only a run on the default branch can cache it for comments.
  push:
    branches: [main, master]

permissions: {}

jobs:
  run:
    # A skipped job counts as passed, so only one that reviews has the name that a branch rule may require.
    name: ${{ (github.event.comment || github.event.workflow_run || github.event_name == 'push' || github.event.action == 'closed' || (github.event.action == 'edited' && !github.event.changes.base)) && 'other' || 'run' }}
    if: >-
      (!github.event.comment && (github.event.action != 'edited' || github.event.changes.base))
      || (contains(github.event.comment.body, 'atlasbot') && github.event.sender.type != 'Bot')
    runs-on: ubuntu-24.04
    timeout-minutes: 130 # `limits.minutes`, and time to build and to report
    # A pull request's reviews wait their turn. All else has a group of its own, so that no later event can drop it.
    concurrency:
      group: atlasbot-${{ (github.event.action != 'edited' || github.event.changes.base) && github.event.number || github.run_id }}
      cancel-in-progress: false
    permissions:
      actions: read # the logs of failed jobs
      checks: write # the verdict
      contents: write # proposals, and the push after approval
      issues: write # requests made on issues
      pull-requests: write # reviews and comments
      statuses: write # the verdict, for branch rules
    steps:
      - uses: OWNER/atlasbot@v0.1.0 # zizmor: ignore[unpinned-uses]
        with:
          api-key: ${{ secrets.ATLASBOT_API_KEY }}
