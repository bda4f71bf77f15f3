# Alerts for Prometheus. docs/runbook.md says what to do about each.
groups:
  - name: lilygate
    rules:
      - alert: LilygateDown
        expr: 'up{job="lilygate"} == 0'
        for: 10m
        annotations:
          summary: "The daemon does not answer."
      - alert: LilygatePollFailing
        expr: 'time() - lilygate_last_good_poll_timestamp_seconds > 3 * 3600 or (increase(lilygate_polls_total{result="failed"}[3h]) > 0 unless on (watch) lilygate_last_good_poll_timestamp_seconds)'
        for: 5m
        annotations:
          summary: "A watch has had no successful poll for three hours."
      - alert: LilygateGateStale
        expr: 'time() - lilygate_last_good_gate_timestamp_seconds > 600'
        for: 5m
        annotations:
          summary: "The gate files have not been written for ten minutes."
      - alert: LilygateScreensBehind
        expr: 'min_over_time(lilygate_screens_pending[6h]) > 100'
        annotations:
          summary: "Over 100 screens have been waiting for six hours."
      - alert: LilygateJobsFailing
        expr: 'increase(lilygate_passing_faults_total[1h]) > 50'
        for: 30m
        annotations:
          summary: "Many jobs are being postponed by temporary errors."
      - alert: LilygatePaused
        expr: 'lilygate_queue_paused == 1'
        for: 6h
        annotations:
          summary: "The queue has been paused for six hours."
      - alert: LilygateNoticesStuck
        expr: 'lilygate_notices_pending > 0'
        for: 2h
        annotations:
          summary: "A notice to the team has been undeliverable for two hours."
      - alert: LilygateNoWorkers
        expr: 'lilygate_broker_up == 0 or lilygate_workers{state="ready"} == 0'
        for: 15m
        annotations:
          summary: "No worker can take a job."
      - alert: LilygateUnexaminedMigration
        expr: 'increase(lilygate_migrations_total{examination="unexamined"}[1d]) > ignoring (examination) 0.5 * sum without (examination) (increase(lilygate_migrations_total[1d]))'
        for: 1h
        annotations:
          summary: "Most of a day's migrations were not examined."
