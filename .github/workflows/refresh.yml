# Measure what is owed, commit it to the ledger, and publish the site.
name: Refresh

on:
  schedule:
    - cron: "23 4 * * 1"
  workflow_dispatch:
    inputs:
      model:
        description: Only the first round of this writer, by its id in data/models.toml
        type: string
        default: ""
      direct:
        description: Call directly, which takes minutes but costs twice as much as batches
        type: boolean
        default: false
      budget:
        description: The most to spend in this run, in US dollars
        type: string
        default: ""
      allow_loss:
        description: Publish even if the grid loses most of its observations
        type: boolean
        default: false

permissions: {}

# No other workflow shares this group, so none can displace a queued refresh.
concurrency:
  group: refresh
  cancel-in-progress: false

jobs:
  measure:
    name: Measure
    runs-on: ubuntu-latest
    timeout-minutes: 350
    # This job holds the keys, so it can't write to the repository.
    permissions:
      contents: read
      actions: read # to recover ledger files from earlier runs
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: main # its tip, which may have moved while this run was queued
          fetch-depth: 0
          persist-credentials: false
      - uses: ./.github/actions/install # zizmor: ignore[self-repository]
      - name: Recover what earlier runs failed to commit
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: scenegrid ci recover
      - name: Measure
        id: measure
        timeout-minutes: 320
        continue-on-error: true # the report tells a failure from a lack of keys
        env:
          # Add a line for each other key_env in data/models.toml.
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
          XAI_API_KEY: ${{ secrets.XAI_API_KEY }}
          MODEL: ${{ inputs.model }}
          DIRECT: ${{ inputs.direct }}
          BUDGET: ${{ inputs.budget }}
        run: |
          options=(--deadline 300)
          if [ -n "$MODEL" ]; then options+=("--model=$MODEL" --rounds 1); else options+=(--grow); fi
          if [ "$DIRECT" != true ]; then options+=(--batch); fi
          if [ -n "$BUDGET" ]; then options+=("--budget=$BUDGET"); fi
          # Only our own lines go to the log as they come. The rest may quote a model or a server.
          log() { tee -i "$RUNNER_TEMP/messages" | grep -a --line-buffered -E '^(Progress|Warning): '; }
          # With exec, a cancel reaches scenegrid, which then stops cleanly.
          exec scenegrid run "${options[@]}" 2> >(log) > "$RUNNER_TEMP/results"
      - name: Gather the new ledger files
        if: always() && steps.measure.outcome != 'skipped'
        run: scenegrid ci pack "$RUNNER_TEMP/ledger"
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: always()
        with:
          name: ledger-${{ github.run_attempt }}
          path: ${{ runner.temp }}/ledger
          if-no-files-found: ignore
      - name: Report
        if: always() && steps.measure.outcome != 'skipped'
        run: scenegrid ci report "$RUNNER_TEMP/results" "$RUNNER_TEMP/messages"

  commit:
    name: Commit
    needs: measure
    if: always() # what was paid for is kept after a failure, a cancel or a timeout too
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: write # to push the ledger
      actions: write # to delete artifacts once their files are in git
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: main
          fetch-depth: 0
          persist-credentials: false
      - uses: ./.github/actions/install # zizmor: ignore[self-repository]
      - name: Commit the new ledger files
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: scenegrid ci commit

  # A push made by a workflow starts no other workflow, so this one publishes for itself.
  publish:
    name: Publish
    needs: commit
    if: ${{ !cancelled() && needs.commit.result == 'success' }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write # to push gh-pages
      pages: write # to read the site's address and ask for a deployment
      pull-requests: read # to drop the previews of closed pull requests
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: main
          fetch-depth: 0
          persist-credentials: false
      - uses: ./.github/actions/install # zizmor: ignore[self-repository]
      - name: Build and publish
        env:
          GITHUB_TOKEN: ${{ github.token }}
          LOSS: ${{ inputs.allow_loss || 'false' }}
        run: scenegrid ci publish --allow-loss "$LOSS"
