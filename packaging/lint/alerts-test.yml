# For `promtool test rules`. Each series has a sample every five minutes, for eight hours.
rule_files: [../../configs/alerts.yml]
evaluation_interval: 5m
tests:
  - name: a healthy daemon raises no alert
    interval: 5m
    input_series:
      - {series: 'up{job="lilygate"}', values: 1+0x96}
      - {series: 'lilygate_last_good_poll_timestamp_seconds{watch="sid"}', values: 0+300x96}
      - {series: 'lilygate_polls_total{watch="sid",result="failed"}', values: 0+1x96}
      - {series: lilygate_last_good_gate_timestamp_seconds, values: 0+300x96}
      - {series: lilygate_screens_pending, values: 500+0x48 0+0x1 500+0x45}
      - {series: lilygate_passing_faults_total, values: 0+1x96}
      - {series: lilygate_queue_paused, values: 0+0x48 1+0x47}
      - {series: lilygate_notices_pending, values: 0+0x90 1+0x5}
      - {series: lilygate_broker_up, values: 1+0x96}
      - {series: 'lilygate_workers{state="ready"}', values: 2+0x96}
      - {series: 'lilygate_migrations_total{examination="unexamined"}', values: 0+2x96}
      - {series: 'lilygate_migrations_total{examination="screened"}', values: 0+3x96}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 8h, exp_samples: []}

  - name: each trouble raises its alert
    interval: 5m
    input_series:
      - {series: 'up{job="lilygate"}', values: 0+0x96}
      - {series: 'lilygate_last_good_poll_timestamp_seconds{watch="sid"}', values: 0+0x96}
      - {series: 'lilygate_polls_total{watch="never-read",result="failed"}', values: 0+1x96}
      - {series: lilygate_last_good_gate_timestamp_seconds, values: 0+0x96}
      - {series: lilygate_screens_pending, values: 500+0x96}
      - {series: lilygate_passing_faults_total, values: 0+10x96}
      - {series: lilygate_queue_paused, values: 1+0x96}
      - {series: lilygate_notices_pending, values: 1+0x96}
      - {series: lilygate_broker_up, values: 1+0x96}
      - {series: 'lilygate_workers{state="ready"}', values: 0+0x96}
      - {series: 'lilygate_migrations_total{examination="unexamined"}', values: 0+3x96}
      - {series: 'lilygate_migrations_total{examination="screened"}', values: 0+2x96}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 8h
        exp_samples:
          - {labels: '{alertname="LilygateDown"}', value: 1}
          - {labels: '{alertname="LilygatePollFailing"}', value: 2}
          - {labels: '{alertname="LilygateGateStale"}', value: 1}
          - {labels: '{alertname="LilygateScreensBehind"}', value: 1}
          - {labels: '{alertname="LilygateJobsFailing"}', value: 1}
          - {labels: '{alertname="LilygatePaused"}', value: 1}
          - {labels: '{alertname="LilygateNoticesStuck"}', value: 1}
          - {labels: '{alertname="LilygateNoWorkers"}', value: 1}
          - {labels: '{alertname="LilygateUnexaminedMigration"}', value: 1}
