# Publish the site from the ledger as it stands. Nothing is measured.
name: Publish

on:
  push:
    branches: [main]
  workflow_dispatch:
    inputs:
      allow_loss:
        description: Publish even if the grid loses most of its observations
        type: boolean
        default: false

permissions: {}

concurrency:
  group: publish
  cancel-in-progress: false

jobs:
  publish:
    name: Publish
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
