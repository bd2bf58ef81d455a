# Copy this file to .github/workflows/conduct.yml. In both jobs, replace OWNER/conduct@COMMIT with
# the repository that holds your copy of conduct, and a full commit id.
name: conduct

on:
  pull_request:
    types: [opened, reopened, synchronize, edited, closed]
  schedule:
    - cron: "23 5 * * *"
  workflow_dispatch:

permissions:
  checks: write
  contents: read
  pull-requests: write

# One run at a time for a pull request, so that two never both write its comment.
concurrency: conduct-${{ github.event.pull_request.number || 'recent' }}

jobs:
  record:
    if: github.event.pull_request.state == 'open'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: OWNER/conduct@COMMIT
        with:
          command: check

  outcome:
    if: github.event_name != 'pull_request' || (github.event.action == 'closed' && github.event.pull_request.merged)
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: OWNER/conduct@COMMIT
        with:
          command: outcome
