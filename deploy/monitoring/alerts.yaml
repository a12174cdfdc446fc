# Prometheus alert rules. docs/operations.md says what to do about each.
groups:
  - name: amif
    rules:
      - alert: AmifNoLiveWorker
        expr: absent(amif_lag_records{source="live"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No live worker reports metrics, so new answers wait.

      - alert: AmifStalled
        expr: max by (source) (amif_oldest_batch_age_seconds) > 120
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: A {{ $labels.source }} batch is waiting, most likely for Kafka or Elasticsearch.

      - alert: AmifRecordsExpired
        # The second half catches the count that a worker makes before its first scrape.
        expr: |
          sum by (source) (
            increase(amif_expired_records_total[1h]) > 0
            or (amif_expired_records_total unless amif_expired_records_total offset 1h)
          ) > 0
        labels: {severity: critical}
        annotations:
          summary: Retention removed {{ $labels.source }} records before they were scored.

      - alert: AmifNoProgress
        expr: |
          sum(amif_lag_records{source="live"}) > 0
          and sum(rate(amif_records_total{source="live"}[5m])) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Live answers are waiting and none is being finished.

      - alert: AmifLiveDelayHigh
        expr: |
          histogram_quantile(0.99, sum by (le) (rate(amif_delay_seconds_bucket{source="live"}[5m])))
          > 15
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Live verdicts take more than 15 seconds at the 99th percentile.

      - alert: AmifManyDeadLetters
        expr: |
          sum(increase(amif_dead_letters_total[15m])) > 10
          and sum(rate(amif_dead_letters_total[15m])) / sum(rate(amif_records_total[15m])) > 0.02
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: More than 2% of records are dead letters.

      - alert: AmifEvidenceMissing
        expr: |
          sum(rate(amif_verdicts_without_evidence_total{source="live"}[30m]))
          / sum(rate(amif_verdicts_total{source="live"}[30m])) > 0.2
          and sum(increase(amif_verdicts_total{source="live"}[30m])) > 50
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: More than 20% of live verdicts cite no evidence.

      - alert: AmifFlagShareDoubled
        expr: |
          sum(rate(amif_verdicts_total{source="live", action="flag"}[1h]))
          / sum(rate(amif_verdicts_total{source="live"}[1h]))
          > 2 * sum(rate(amif_verdicts_total{source="live", action="flag"}[1d] offset 1h))
          / sum(rate(amif_verdicts_total{source="live"}[1d] offset 1h))
          and sum(increase(amif_verdicts_total{source="live", action="flag"}[1h])) > 20
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The share of flagged answers is twice that of the day before.
