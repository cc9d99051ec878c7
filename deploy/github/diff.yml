# Copy to .github/workflows/ in your dbt project's repository, and set the variables that it reads.
# profiles.yml needs a target `ci` that can read production's tables, with
#   schema: "{{ env_var('DIFF_SCHEMA') }}"
# The comment shows sample rows to all who can read the pull request; `--samples 0` shows none.
name: Diff

on:
  pull_request:

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: diff-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  diff:
    # A fork's pull request gets no secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    steps:
      # The merge of the pull request, and its first parent: the branch that production runs.
      - uses: actions/checkout@v4
        with:
          path: project
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.ACCRUE_REPOSITORY }}
          ref: ${{ vars.ACCRUE_REF }}
          path: accrue
          persist-credentials: false
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
          cache: maven
      - name: Build Accrue
        run: accrue/accrue --version
      # If the project has packages, install them here with `dbt deps`.
      - name: Compare with production
        env:
          DIFF_SCHEMA: pr_${{ github.event.pull_request.number }}
          DBT_ENV_SECRET_PASSWORD: ${{ secrets.WAREHOUSE_PASSWORD }}
        run: |
          accrue/accrue diff --project-dir project --target ci --against prod --base HEAD^1 \
            --since "$(date -u -d '7 days ago' +%F)" --format markdown > diff.md
      - name: Comment
        if: ${{ !cancelled() && hashFiles('diff.md') != '' }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
        run: |
          test -s diff.md || exit 0
          cat diff.md >> "$GITHUB_STEP_SUMMARY"
          # A comment holds 65,536 characters; the job's summary has the rest.
          head -c 60000 diff.md > comment.md
          gh pr comment "$PULL_REQUEST" --body-file comment.md --edit-last ||
            gh pr comment "$PULL_REQUEST" --body-file comment.md
