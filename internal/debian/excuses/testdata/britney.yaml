generated-date: 2026-01-01 00:00:00.000000
sources:
- excuses:
  - 'Migration status for sprout (1.9 to 1.10): waiting for test results, or for
    another package, which isn''t ready

    - source: decoy
    # not a comment'
  - "autopkgtest for sprout/1.10: <a href=\"#sprout\">amd64</a>: Pass \u267B, and\
    \ more"
  item-name: sprout
  new-version: '1.10'
  old-version: '1.9'
  policy_info:
    age: &id001
      age-requirement: 5
      verdict: PASS
  reason: &id002 []
  source: sprout
- item-name: sprout/arm64
  new-version: '1.9'
  old-version: '1.9'
  source: sprout
- item-name: -weed
  new-version: '-'
  old-version: 0.1-1
  source: weed
- item-name: seedling
  new-version: 1:2.0+dfsg-1
  old-version: '-'
  policy_info:
    age: *id001
  reason: *id002
  source: seedling
