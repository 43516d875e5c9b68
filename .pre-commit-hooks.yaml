# A plan can span files and depends on the paths that it names, so each hook checks every plan.
- id: planlane
  name: planlane check
  description: Check the repository's implementation plans. Builds planlane with Go.
  entry: planlane check
  language: golang
  pass_filenames: false
  always_run: true
- id: planlane-system
  name: planlane check
  description: Check the repository's implementation plans, with the planlane on PATH.
  entry: planlane check
  language: system
  pass_filenames: false
  always_run: true
