# Show what a pull request does to the site. No job here has a key, so nothing is paid for.
name: Preview

on:
  pull_request:
    types: [opened, synchronize, reopened, closed]

permissions: {}

concurrency:
  group: preview-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  build:
    name: Check and build
    if: github.event.action != 'closed'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 2 # the trial merge, whose first parent is the base
          persist-credentials: false
      - uses: ./.github/actions/install # zizmor: ignore[self-repository]
      - name: Compare and build
        run: scenegrid ci preview HEAD^1 "$RUNNER_TEMP/preview"
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: preview
          path: ${{ runner.temp }}/preview
          overwrite: true
          retention-days: 14

  # The token of a fork's pull request, or of Dependabot's, can't write: those get the artifact.
  host:
    name: Host
    needs: build
    if: >-
      github.event.pull_request.head.repo.full_name == github.repository
      && github.event.pull_request.user.login != 'dependabot[bot]'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write # to push gh-pages
      pages: write # to read the site's address and ask for a deployment
      pull-requests: write # to comment
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: main
          persist-credentials: false
      - uses: ./.github/actions/install # zizmor: ignore[self-repository]
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: preview
          path: ${{ runner.temp }}/preview
      - name: Host the preview and link it
        env:
          GITHUB_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: scenegrid ci host "$NUMBER" "$RUNNER_TEMP/preview"

  remove:
    name: Remove
    if: >-
      github.event.action == 'closed'
      && github.event.pull_request.head.repo.full_name == github.repository
      && github.event.pull_request.user.login != 'dependabot[bot]'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write # to push gh-pages
      pages: write # to ask for a deployment
      pull-requests: write # to delete the comment
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: main
          persist-credentials: false
      - uses: ./.github/actions/install # zizmor: ignore[self-repository]
      - name: Remove the preview and its comment
        env:
          GITHUB_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: scenegrid ci unhost "$NUMBER"
