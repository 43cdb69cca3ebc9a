version: "2"
run:
  tests: true
  timeout: 30m
linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - errorlint
    - misspell
    - unconvert
    - usestdlibvars
  exclusions:
    presets:
      - std-error-handling
  settings:
    misspell:
      ignore-rules:
        - cancelled
formatters:
  enable:
    - gofmt
