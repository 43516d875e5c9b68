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
    # The floors of docs/architecture.md, from the bottom. Each rule denies the project's packages but for those it allows.
    depguard:
      rules:
        no-io:
          files: ["**/catalog/**", "**/engine/**", "**/checks/**", "!$test"]
          deny:
            - {pkg: os, desc: this floor does no I/O}
            - {pkg: net/http, desc: this floor does no I/O}
            - {pkg: net$, desc: this floor does no I/O}
            - {pkg: database, desc: this floor does no I/O}
            - {pkg: log, desc: this floor does no I/O}
        catalog:
          list-mode: lax
          files: ["**/catalog/**", "!$test"]
          allow: [planlane/catalog]
          deny: &other-floors [{pkg: planlane/, desc: docs/architecture.md does not let this package import it}]
        plan:
          list-mode: lax
          files: ["**/engine/plan/**", "!$test"]
          allow: [planlane/engine/plan$, planlane/engine/plan/]
          deny: *other-floors
        dialect:
          list-mode: lax
          files: ["**/engine/dialect/**", "!$test"]
          allow: [planlane/engine/plan$, planlane/engine/plan/, planlane/engine/dialect]
          deny: *other-floors
        rules:
          list-mode: lax
          files: ["**/engine/rules/**", "!$test"]
          allow: [planlane/catalog, planlane/engine/plan$, planlane/engine/plan/, planlane/engine/dialect]
          deny: *other-floors
        ledger:
          list-mode: lax
          files: ["**/engine/command/**", "**/engine/ledger/**", "!$test"]
          allow: [planlane/engine/command]
          deny: *other-floors
        state:
          list-mode: lax
          files: ["**/engine/state/**", "!$test"]
          allow: [planlane/catalog, planlane/engine/plan$, planlane/engine/plan/, planlane/engine/rules, planlane/engine/command, planlane/engine/ledger]
          deny: *other-floors
        engine:
          list-mode: lax
          files: ["**/engine/**", "!$test"]
          allow: [planlane/catalog, planlane/engine]
          deny: *other-floors
        checks:
          list-mode: lax
          files: ["**/checks/**", "!$test"]
          allow: [planlane/catalog, planlane/engine]
          deny: *other-floors
        internal:
          list-mode: lax
          files: ["**/internal/**", "!**/engine/**", "!**/cmd/**", "!$test"]
          allow: [planlane/catalog, planlane/engine, planlane/checks, planlane/internal]
          deny: *other-floors
        action:
          list-mode: lax
          files: ["**/action/**", "!$test"]
          allow: [planlane/catalog, planlane/engine, planlane/checks, planlane/internal, planlane/action]
          deny: *other-floors
        app:
          list-mode: lax
          files: ["**/app/**", "!$test"]
          allow: [planlane/catalog, planlane/engine, planlane/checks, planlane/internal, planlane/app]
          deny: *other-floors
        programs:
          list-mode: lax
          files: ["**/cmd/planlane/**", "**/cmd/planlane-app/**", "!$test"]
          allow: [planlane/catalog, planlane/engine, planlane/checks, planlane/internal, planlane/action, planlane/app, planlane/cmd/planlane/]
          deny: *other-floors
        stand-ins:
          list-mode: lax
          files: ["**/testkit/fakegithub/**", "**/testkit/fakemodel/**", "!$test"]
          allow: [planlane/testkit/fake]
          deny: *other-floors
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
