# Copy to .github/workflows/models.yml, and set the variable ONNXFIX_REPOSITORY to OWNER/NAME of onnxfix's source.
name: models
on: [push, pull_request]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          lfs: true
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.ONNXFIX_REPOSITORY }}
          path: .onnxfix
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: ~/.cache/onnxfix
          key: onnxfix-${{ hashFiles('.onnxfix/environment.yml', '.onnxfix/lib/**', '.onnxfix/passes/**') }}
          restore-keys: onnxfix-
      - name: Build onnxfix
        run: .onnxfix/dev build && echo "$PWD/.onnxfix/build/bin" >> "$GITHUB_PATH"
      - name: Check the models
        run: onnxfix check . --format github --report models.md --report models.xml
      - name: Show the report
        if: always()
        run: cat models.md >> "$GITHUB_STEP_SUMMARY"
