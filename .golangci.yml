version: "2"
linters:
  default: standard
  enable: [bodyclose, errorlint, gocritic, lll, misspell, nolintlint, revive, unconvert]
  settings:
    gocritic:
      disable-all: true
      enabled-checks: [ruleguard]
      settings:
        ruleguard:
          failOn: all
          rules: ${base-path}/tools/internal/lint/rules.go
    lll:
      line-length: 140
    misspell:
      mode: restricted
    revive:
      rules:
        - name: indent-error-flow
        - name: superfluous-else
  exclusions:
    presets: [std-error-handling]
    rules:
      # A test's table or script reads best with one case a line.
      - linters: [lll]
        path: _test\.go
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
run:
  allow-serial-runners: true
