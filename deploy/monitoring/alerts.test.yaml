# promtool test rules deploy/monitoring/alerts.test.yaml
rule_files: [alerts.yaml]
tests:
  - name: a healthy worker raises nothing
    interval: 1m
    input_series:
      - {series: 'amif_lag_records{source="live"}', values: 5x180}
      - {series: 'amif_oldest_batch_age_seconds{source="live"}', values: 0.1x180}
      - {series: 'amif_expired_records_total{source="live"}', values: 0x180}
      - {series: 'amif_records_total{source="live"}', values: 0+1000x180}
      - {series: 'amif_dead_letters_total{source="live"}', values: 0+1x180}
      - {series: 'amif_verdicts_total{source="live", action="allow"}', values: 0+950x180}
      - {series: 'amif_verdicts_total{source="live", action="flag"}', values: 0+49x180}
      - {series: 'amif_verdicts_without_evidence_total{source="live"}', values: 0+20x180}
      - {series: 'amif_delay_seconds_bucket{source="live", le="1"}', values: 0+1000x180}
      - {series: 'amif_delay_seconds_bucket{source="live", le="+Inf"}', values: 0+1000x180}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 170m, exp_samples: []}

  - name: a stuck worker that found expired records as it started
    interval: 1m
    input_series:
      - {series: 'amif_lag_records{source="live"}', values: 0+100x20}
      - {series: 'amif_oldest_batch_age_seconds{source="live"}', values: 0+60x20}
      - {series: 'amif_expired_records_total{source="live"}', values: 7x20}
      - {series: 'amif_records_total{source="live"}', values: 50x20}
    promql_expr_test:
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="AmifStalled"}', value: 1}
          - {labels: '{alertname="AmifNoProgress"}', value: 1}
          - {labels: '{alertname="AmifRecordsExpired"}', value: 1}
      - expr: *firing
        eval_time: 90m
        exp_samples:
          - {labels: '{alertname="AmifNoLiveWorker"}', value: 1}

  - name: slow verdicts, dead letters, lost evidence and drift
    interval: 1m
    input_series:
      - {series: 'amif_lag_records{source="live"}', values: 5x300}
      - {series: 'amif_records_total{source="live"}', values: 0+1000x300}
      - {series: 'amif_dead_letters_total{source="live"}', values: 0+100x300}
      - {series: 'amif_verdicts_total{source="live", action="allow"}', values: 0+900x300}
      - {series: 'amif_verdicts_total{source="live", action="flag"}', values: 0+10x200 2100+100x99}
      - {series: 'amif_verdicts_without_evidence_total{source="live"}', values: 0+500x300}
      - {series: 'amif_delay_seconds_bucket{source="live", le="15"}', values: 0+500x300}
      - {series: 'amif_delay_seconds_bucket{source="live", le="60"}', values: 0+1000x300}
      - {series: 'amif_delay_seconds_bucket{source="live", le="+Inf"}', values: 0+1000x300}
    promql_expr_test:
      - expr: *firing
        eval_time: 260m
        exp_samples:
          - {labels: '{alertname="AmifLiveDelayHigh"}', value: 1}
          - {labels: '{alertname="AmifManyDeadLetters"}', value: 1}
          - {labels: '{alertname="AmifEvidenceMissing"}', value: 1}
          - {labels: '{alertname="AmifFlagShareDoubled"}', value: 1}
