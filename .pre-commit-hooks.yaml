# pre-commit builds the program from this repository, once, which takes micromamba and some minutes.
- id: veritable
  name: veritable test
  description: Run the project's tests
  entry: veritable test --quiet
  language: python
  # A model, a macro or a setting bears on tests in other files, and so does a file that is only deleted.
  pass_filenames: false
  always_run: true

- id: veritable-system
  name: veritable test
  description: Run the project's tests with the veritable that is on PATH
  entry: veritable test --quiet
  language: system
  pass_filenames: false
  always_run: true
