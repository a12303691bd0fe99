- id: leiac-fmt
  name: leiac fmt --check
  description: Fail if a source is not formatted.
  entry: leiac fmt --check
  language: python
  pass_filenames: false
  always_run: true

- id: leiac-check
  name: leiac check
  description: Fail if a source has a mistake that can be found without running it.
  entry: leiac check --strict
  language: python
  pass_filenames: false
  always_run: true

- id: leiac-build
  name: leiac build --check
  description: Fail if the generated package is not what the sources compile to.
  entry: leiac build --check
  language: python
  pass_filenames: false
  always_run: true  # A deleted source leaves stale output, and pre-commit passes no deleted file.

- id: leiac-golden
  name: leiac golden
  description: Fail if generated code or a prompt differs from its reviewed copy.
  entry: leiac golden
  language: python
  pass_filenames: false
  always_run: true
