# A knot spans files, so both hooks check the paths in `args` and not the files that changed.
# `language: rust` would install the package at the top of this repository, which is the library.
- id: waitknot
  name: waitknot
  description: Finds installs that will wait forever. Builds this revision with cargo on its first run
  entry: scripts/from-source check
  language: script
  args: [.]
  files: &inputs (?i)\.(ya?ml|json|tpl|tf|tofu|tfvars|tftpl)$
  pass_filenames: false

- id: waitknot-system
  name: waitknot
  description: Finds installs that will wait forever. Runs the waitknot on PATH
  entry: waitknot check
  language: system
  args: [.]
  files: *inputs
  pass_filenames: false
