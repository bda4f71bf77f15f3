sources: [
  {source: sprout, old-version: 1.9, new-version: 1.10, note: it's waiting},  # don't ]
  {source: seedling, note: &note 'it''s ], here', old-version: ~, new-version: "1:2.0+dfsg-1"},
]
generated-date: 2026-01-01
