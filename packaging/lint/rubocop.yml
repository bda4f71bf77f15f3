AllCops:
  TargetRubyVersion: 3.1
  DisabledByDefault: true
  NewCops: disable
  SuggestExtensions: false

Layout:
  Enabled: true
Lint:
  Enabled: true
Security:
  Enabled: true

Layout/LineLength:
  Max: 140
