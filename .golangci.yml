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
          files: ["${base-path}/catalog/**", "${base-path}/engine/**", "${base-path}/checks/**", "!$test"]
          deny:
            - {pkg: os, desc: this floor does no I/O}
            - {pkg: net/http, desc: this floor does no I/O}
            - {pkg: net$, desc: this floor does no I/O}
            - {pkg: database, desc: this floor does no I/O}
            - {pkg: log, desc: this floor does no I/O}
        catalog:
          list-mode: lax
          files: ["${base-path}/catalog/**", "!$test"]
          allow: [planlane/catalog]
          deny: &other-floors [{pkg: planlane/, desc: docs/architecture.md does not let this package import it}]
        plan:
          list-mode: lax
          files: ["${base-path}/engine/plan/**", "!$test"]
          allow: [planlane/engine/plan$, planlane/engine/plan/]
          deny: *other-floors
        dialect:
          list-mode: lax
          files: ["${base-path}/engine/dialect/**", "!$test"]
          allow: [planlane/catalog/textfile, planlane/engine/plan$, planlane/engine/plan/, planlane/engine/dialect]
          deny: *other-floors
        rules:
          list-mode: lax
          files: ["${base-path}/engine/rules/**", "!$test"]
          allow: [planlane/catalog, planlane/engine/plan$, planlane/engine/plan/, planlane/engine/dialect]
          deny: *other-floors
        ledger:
          list-mode: lax
          files: ["${base-path}/engine/command/**", "${base-path}/engine/ledger/**", "!$test"]
          allow: [planlane/engine/command]
          deny: *other-floors
        state:
          list-mode: lax
          files: ["${base-path}/engine/state/**", "!$test"]
          allow: [planlane/catalog, planlane/engine/plan$, planlane/engine/plan/, planlane/engine/rules, planlane/engine/command, planlane/engine/ledger, planlane/engine/escape, planlane/engine/wording]
          deny: *other-floors
        engine:
          list-mode: lax
          files: ["${base-path}/engine/**", "!$test"]
          allow: [planlane/catalog, planlane/engine]
          deny: *other-floors
        checks:
          list-mode: lax
          files: ["${base-path}/checks/**", "!$test"]
          allow: [planlane/catalog, planlane/engine/]
          deny: *other-floors
        internal:
          list-mode: lax
          files: ["${base-path}/internal/**", "!$test"]
          allow: [planlane/catalog, planlane/engine, planlane/checks, planlane/internal]
          deny: *other-floors
        leaves:
          list-mode: lax
          files: ["${base-path}/internal/folder/**", "${base-path}/internal/release/**", "${base-path}/internal/worktree/**", "!$test"]
          allow: [planlane/catalog, planlane/engine, planlane/internal/folder]
          deny: *other-floors
        gh:
          list-mode: lax
          files: ["${base-path}/internal/gh/**", "!$test"]
          allow: [planlane/catalog, planlane/engine, planlane/checks, planlane/internal/gh]
          deny: *other-floors
        reconcile:
          list-mode: lax
          files: ["${base-path}/internal/reconcile/**", "!$test"]
          allow: [planlane/catalog, planlane/engine, planlane/checks, planlane/internal/gh$]
          deny: *other-floors
        agent:
          list-mode: lax
          files: ["${base-path}/internal/agent/**", "!$test"]
          allow: [planlane/catalog, planlane/engine, planlane/checks, planlane/internal/folder, planlane/internal/worktree, planlane/internal/agent]
          deny: *other-floors
        job:
          list-mode: lax
          files: ["${base-path}/internal/job/**", "!$test"]
          allow: [planlane/catalog, planlane/engine, planlane/checks, planlane/internal/folder, planlane/internal/worktree, planlane/internal/agent, planlane/internal/job]
          deny: *other-floors
        action:
          list-mode: lax
          files: ["${base-path}/action/**", "!$test"]
          allow: [planlane/catalog, planlane/engine, planlane/checks, planlane/internal, planlane/action]
          deny: *other-floors
        app:
          list-mode: lax
          files: ["${base-path}/app/**", "!$test"]
          allow: [planlane/catalog, planlane/engine, planlane/checks, planlane/internal, planlane/app]
          deny: *other-floors
        planlane:
          list-mode: lax
          files: ["${base-path}/cmd/planlane/**", "!$test"]
          allow: [planlane/catalog, planlane/engine, planlane/checks, planlane/internal, planlane/action, planlane/cmd/planlane/]
          deny: *other-floors
        planlane-app:
          list-mode: lax
          files: ["${base-path}/cmd/planlane-app/**", "!$test"]
          allow: [planlane/app]
          deny: *other-floors
        stand-ins:
          list-mode: lax
          files: ["${base-path}/testkit/fakegithub/**", "${base-path}/testkit/fakemodel/**", "!$test"]
          allow: [planlane/testkit/fake]
          deny: *other-floors
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
