version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    # The layers of docs/architecture.md. Each rule denies the project's packages but for those it allows.
    depguard:
      rules:
        pure:
          files: ["**/engine/**", "**/catalog/*.go", "**/catalog/config/**", "**/checks/**", "!$test"]
          deny:
            - {pkg: os, desc: this layer does no I/O}
            - {pkg: net/http, desc: this layer does no I/O}
            - {pkg: database, desc: this layer does no I/O}
            - {pkg: log, desc: this layer does no I/O}
        plan:
          list-mode: lax
          files: ["**/engine/plan/**", "!$test"]
          allow: [planlane/engine/plan]
          deny: [{pkg: planlane/, desc: it lies below this layer}]
        dialect:
          list-mode: lax
          files: ["**/engine/dialect/**", "!$test"]
          allow: [planlane/engine/plan, planlane/engine/dialect]
          deny: [{pkg: planlane/, desc: it lies below this layer}]
        config:
          list-mode: lax
          files: ["**/catalog/*.go", "**/catalog/config/**", "!$test"]
          allow: [planlane/engine/plan, planlane/catalog$, planlane/catalog/config]
          deny: [{pkg: planlane/, desc: it lies below this layer}]
        rules:
          list-mode: lax
          files: ["**/engine/rules/**", "!$test"]
          allow: [planlane/engine/plan, planlane/engine/dialect, planlane/catalog$, planlane/catalog/config, planlane/engine/rules]
          deny: [{pkg: planlane/, desc: it lies below this layer}]
        ledger:
          list-mode: lax
          files: ["**/engine/command/**", "**/engine/ledger/**", "!$test"]
          allow: [planlane/engine/command]
          deny: [{pkg: planlane/, desc: it lies below this layer}]
        gate:
          list-mode: lax
          files: ["**/engine/gate/**", "**/engine/run/**", "**/engine/summary/**", "**/engine/planning/**", "!$test"]
          allow: [planlane/engine/, planlane/catalog$, planlane/catalog/config]
          deny: [{pkg: planlane/, desc: it lies below this layer}]
        engine:
          list-mode: lax
          files: ["**/engine/*.go", "**/checks/**", "!$test"]
          allow: [planlane/engine, planlane/catalog$, planlane/catalog/config]
          deny: [{pkg: planlane/, desc: it lies below this layer}]
        models:
          list-mode: lax
          files: ["**/catalog/gateway/**", "**/catalog/harness/**", "**/catalog/review/**", "**/catalog/planner/**", "!$test"]
          allow: [planlane/engine, planlane/catalog, planlane/checks, planlane/internal/folder]
          deny: [{pkg: planlane/, desc: it lies below this layer}]
        github:
          list-mode: lax
          files: ["**/internal/gh/**", "**/internal/worktree/**", "!$test"]
          allow: [planlane/engine, planlane/catalog, planlane/checks, planlane/internal/gh$]
          deny: [{pkg: planlane/, desc: it lies below this layer}]
        reconcile:
          list-mode: lax
          files: ["**/internal/reconcile/**", "!$test"]
          allow: [planlane/engine, planlane/catalog, planlane/checks, planlane/internal/gh]
          deny: [{pkg: planlane/, desc: it lies below this layer}]
        action:
          list-mode: lax
          files: ["**/action/**", "!$test"]
          allow: [planlane/engine, planlane/catalog, planlane/checks, planlane/internal/gh, planlane/internal/worktree, planlane/internal/reconcile, planlane/internal/release, planlane/internal/folder, planlane/action]
          deny: [{pkg: planlane/, desc: it lies below this layer}]
        app:
          list-mode: lax
          files: ["**/app/**", "!$test"]
          allow: [planlane/engine, planlane/catalog, planlane/checks, planlane/internal/gh, planlane/internal/reconcile, planlane/internal/release, planlane/app]
          deny: [{pkg: planlane/, desc: it lies below this layer}]
        setup:
          list-mode: lax
          files: ["**/internal/install/**", "**/internal/doctor/**", "!$test"]
          allow: [planlane/engine, planlane/catalog, planlane/checks, planlane/internal/gh, planlane/internal/worktree, planlane/internal/release, planlane/internal/install, planlane/action]
          deny: [{pkg: planlane/, desc: it lies below this layer}]
        cli:
          list-mode: lax
          files: ["**/internal/cli/**", "!$test"]
          allow: [planlane/engine, planlane/catalog, planlane/checks, planlane/internal/gh, planlane/internal/worktree, planlane/internal/release, planlane/internal/install, planlane/internal/doctor, planlane/action]
          deny: [{pkg: planlane/, desc: it lies below this layer}]
        stand-ins:
          list-mode: lax
          files: ["**/internal/fakegithub/**", "**/internal/fakemodel/**", "!$test"]
          allow: [planlane/internal/fake]
          deny: [{pkg: planlane/, desc: it lies below this layer}]
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
