# docs/reference/operations.md says what to do on each.
groups:
  - name: likewise
    rules:
      - alert: LikewiseStageDown
        expr: >-
          (absent(likewise_ready{stage="parser"}) or absent(likewise_ready{stage="kernel"})
          or absent(likewise_ready{stage="inference"}) or absent(likewise_ready{stage="explainer"}))
          or max by (stage) (likewise_ready) == 0
          or (max by (stage) (max_over_time(likewise_ready{stage="gateway"}[1d])) unless max by (stage) (likewise_ready))
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No {{ $labels.stage }} worker is ready."}

      - alert: LikewiseRecordsExpired
        expr: max by (stage) (likewise_last_expiry_timestamp_seconds) > time() - 3600
        labels: {severity: critical}
        annotations: {summary: "Kafka deleted records before the {{ $labels.stage }} read them."}

      - alert: LikewiseTopicMissing
        expr: max by (stage) (likewise_missing_topics) > 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "A topic that the {{ $labels.stage }} should read does not exist."}

      - alert: LikewiseFallingBehind
        expr: >-
          sum by (stage) (likewise_lag_records) > 100
          and sum by (stage) (likewise_lag_records) > 300 * sum by (stage) (rate(likewise_records_total[5m]))
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "More than five minutes of work wait for the {{ $labels.stage }}."}

      - alert: LikewiseStuck
        expr: sum by (stage) (likewise_lag_records) > 0 unless sum by (stage) (increase(likewise_records_total[5m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "Records wait for the {{ $labels.stage }}, and it answers none."}

      - alert: LikewiseRestarting
        expr: changes(process_start_time_seconds{job="likewise"}[15m]) > 2
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} keeps restarting."}

      - alert: LikewiseFailingRequests
        expr: >-
          sum by (code) (increase(likewise_rejections_total{stage!="shadow", code=~"crashed|internal_error|model_unavailable|result_too_large"}[15m])) > 0
          or sum by (code) (likewise_rejections_total{stage!="shadow", code=~"crashed|internal_error|model_unavailable|result_too_large"}
          unless likewise_rejections_total offset 15m)
        labels: {severity: warning}
        annotations: {summary: "Requests are rejected as {{ $labels.code }}, which is not their senders' fault."}

      - alert: LikewiseRouteFailing
        expr: >-
          sum by (topic) (increase(likewise_refused_copies_total[1h])) > 0
          or sum by (topic) (likewise_refused_copies_total unless likewise_refused_copies_total offset 1h)
        labels: {severity: critical}
        annotations: {summary: "Decisions have not reached {{ $labels.topic }}, and must be sent again."}

      - alert: LikewiseManyRejections
        expr: sum(rate(likewise_rejections_total{stage!="shadow"}[15m])) > 0.05 * sum(rate(likewise_records_total{stage="parser"}[15m]))
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Over 5% of the requests are rejected."}

      - record: model:likewise_abstentions:share1h
        expr: sum by (model) (rate(likewise_abstentions_total[1h])) / (sum by (model) (rate(likewise_decisions_total[1h])) > 0)

      - alert: LikewiseManyAbstentions
        expr: model:likewise_abstentions:share1h > 0.15 + avg_over_time(model:likewise_abstentions:share1h[7d])
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.model }} abstains on many more texts than usual."}

      - alert: LikewisePromiseBroken
        expr: max by (model) (likewise_precision{value="high"}) < max by (model) (likewise_precision{value="promised"})
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "Spot checks show that {{ $labels.model }} is less precise than it promises."}

      - record: model:likewise_nearest_similarity:mean1h
        expr: >-
          sum by (model) (rate(likewise_nearest_similarity_sum[1h]))
          / (sum by (model) (rate(likewise_nearest_similarity_count[1h])) > 0)

      - alert: LikewiseDrift
        expr: model:likewise_nearest_similarity:mean1h < 0.85 * avg_over_time(model:likewise_nearest_similarity:mean1h[7d])
        for: 2h
        labels: {severity: warning}
        annotations: {summary: "The texts are less like the landmarks of {{ $labels.model }} than usual."}

      - alert: LikewiseRedisFailing
        expr: sum(rate(likewise_cache_lookups_total{result="error"}[5m])) > 0
        for: 15m
        labels: {severity: info}
        annotations: {summary: "Redis cannot be used. Decisions go on."}
