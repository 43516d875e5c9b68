name: release

on:
  workflow_dispatch:
    inputs:
      version:
        description: The new tag, such as v1.2.3. CHANGELOG.md must have its section.
        required: true
        type: string

permissions: {}

concurrency: release

jobs:
  checks:
    uses: ./.github/workflows/ci.yml
    permissions:
      contents: read

  release:
    needs: checks
    if: github.ref == format('refs/heads/{0}', github.event.repository.default_branch)
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: write
    env:
      TAG: ${{ inputs.version }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      # Other workflows can write the cache, so none of it may reach a release.
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
          cache: false
      - run: go install github.com/goreleaser/goreleaser/v2@v2.11.2
      - name: Build and tag
        run: |
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          tools/release "$TAG"
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          git push origin "refs/tags/$TAG"
          prerelease=false
          [[ $TAG != *-* ]] || prerelease=true
          gh release create "$TAG" --verify-tag --title "$TAG" --notes-file dist/notes.md --prerelease="$prerelease" \
            dist/*.tar.gz dist/*.zip dist/checksums.txt
