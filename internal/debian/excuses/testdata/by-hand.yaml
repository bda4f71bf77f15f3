%YAML 1.1
---
# What is waiting.
fresh: &fresh
  old-version: "-"
latest: &latest 1.10
other:
  sources:
    - {source: decoy, new-version: 1}

"sources":   # the list
    -   source: sprout
        old-version: 1.9   # a number, to YAML
        new-version: *latest
        note: |
          - source: decoy

# Listed twice.
    - {source: sprout, old-version: 1.9,
       new-version: 1.10}
    -
      <<: *fresh
      source: seedling
      new-version: 1:2.0+dfsg-1
later:
- {source: decoy, new-version: 1}
...
