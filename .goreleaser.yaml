# tools/release runs this. For a trial: goreleaser release --snapshot --clean
version: 2
project_name: planlane

before:
  hooks:
    - sh -c 'mkdir -p .cache/completions && for shell in bash zsh fish powershell; do go run ./cmd/planlane completion $shell > .cache/completions/planlane.$shell || exit; done'

builds:
  - &program
    id: planlane
    main: ./cmd/planlane
    binary: planlane
    env: [CGO_ENABLED=0]
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]
    flags: [-trimpath]
    mod_timestamp: "{{ .CommitTimestamp }}"
    ldflags:
      - -s -w -X planlane/internal/release.version=v{{ .Version }}
      # A snapshot has no tag that a workflow could use.
      - "{{ if not .IsSnapshot }}-X planlane/internal/release.action={{ .Env.GITHUB_REPOSITORY }}@{{ .Tag }}{{ end }}"
  - <<: *program
    id: planlane-app
    main: ./cmd/planlane-app
    binary: planlane-app

# Each program has its own archive, so that a workflow job does not download the server.
archives:
  - &archive
    id: planlane
    ids: [planlane]
    name_template: "{{ .Binary }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README.md
      - CHANGELOG.md
      - src: .cache/completions/*
        dst: completions
  - <<: *archive
    id: planlane-app
    ids: [planlane-app]
    files: [README.md, CHANGELOG.md]

checksum:
  name_template: checksums.txt

# The tag moves after the build, to a commit that holds the checksums, so the workflow publishes.
changelog:
  disable: true
release:
  disable: true
