# Workflows name this action as ./ and not as $/, to get the copy in the commit that they checked out.
name: Install scenegrid
description: Puts scenegrid on the PATH, with the dependencies that its lock file names.

runs:
  using: composite
  steps:
    - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
      with:
        python-version: "3.13"
        activate-environment: true
        # Nothing that another job left in a cache may run beside the keys.
        enable-cache: false
    - shell: bash
      env:
        # git+https://HOST/PATH@COMMIT, or a dot in scenegrid's own repository.
        # To upgrade, change the commit.
        SCENEGRID_SOURCE: "."
      run: |
        case "$SCENEGRID_SOURCE" in
          .) project=. ;;
          git+*@*)
            project="$RUNNER_TEMP/scenegrid"
            pinned="${SCENEGRID_SOURCE#git+}"
            git init --quiet "$project"
            git -C "$project" fetch --quiet --depth 1 "${pinned%@*}" "${pinned##*@}"
            git -C "$project" checkout --quiet FETCH_HEAD
            ;;
          *)
            echo "::error::Set SCENEGRID_SOURCE in .github/actions/install/action.yml to scenegrid's repository, as git+https://HOST/PATH@COMMIT."
            exit 1
            ;;
        esac
        uv sync --project "$project" --active --frozen --no-dev
