rule_files: [../deploy/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'likewise_ready{stage="parser"}', values: 1x30}
      - {series: 'likewise_ready{stage="kernel"}', values: 1x10 0x20}
      - {series: 'likewise_ready{stage="inference"}', values: 1x30}
      - {series: 'likewise_ready{stage="explainer"}', values: 1x20 stale}
      - {series: 'likewise_last_expiry_timestamp_seconds{stage="parser"}', values: _x9 600x200}
      - {series: 'likewise_rejections_total{stage="kernel", code="crashed"}', values: _x19 1x60}
      - {series: 'likewise_missing_topics{stage="parser"}', values: 0x10 1x20}
      - {series: 'likewise_refused_copies_total{topic="teams.cards"}', values: _x9 1x90 2x100}
      - {series: 'likewise_rejections_total{stage="shadow", code="internal_error"}', values: _x19 1x60}
    alert_rule_test:
      - {eval_time: 5m, alertname: LikewiseRouteFailing}
      - eval_time: 10m
        alertname: LikewiseRouteFailing
        exp_alerts: &refused
          - exp_labels: {topic: teams.cards, severity: critical}
            exp_annotations: {summary: "Decisions have not reached teams.cards, and must be sent again."}
      - {eval_time: 90m, alertname: LikewiseRouteFailing}
      - {eval_time: 110m, alertname: LikewiseRouteFailing, exp_alerts: *refused}
      - {eval_time: 10m, alertname: LikewiseTopicMissing}
      - eval_time: 15m
        alertname: LikewiseTopicMissing
        exp_alerts:
          - exp_labels: {stage: parser, severity: critical}
            exp_annotations: {summary: A topic that the parser should read does not exist.}
      - {eval_time: 5m, alertname: LikewiseStageDown}
      - eval_time: 25m
        alertname: LikewiseStageDown
        exp_alerts:
          - {exp_labels: {stage: kernel, severity: critical}, exp_annotations: {summary: No kernel worker is ready.}}
          - {exp_labels: {stage: explainer, severity: critical}, exp_annotations: {summary: No explainer worker is ready.}}
      - eval_time: 15m
        alertname: LikewiseRecordsExpired
        exp_alerts:
          - exp_labels: {stage: parser, severity: critical}
            exp_annotations: {summary: Kafka deleted records before the parser read them.}
      - {eval_time: 90m, alertname: LikewiseRecordsExpired}
      - eval_time: 25m
        alertname: LikewiseFailingRequests
        exp_alerts:
          - exp_labels: {code: crashed, severity: warning}
            exp_annotations: {summary: "Requests are rejected as crashed, which is not their senders' fault."}
      - {eval_time: 60m, alertname: LikewiseFailingRequests}

  - interval: 1m
    input_series:
      - {series: 'likewise_precision{model="m", value="promised"}', values: 0.9x30}
      - {series: 'likewise_precision{model="m", value="high"}', values: 0.95x9 0.85x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: LikewisePromiseBroken}
      - eval_time: 20m
        alertname: LikewisePromiseBroken
        exp_alerts:
          - exp_labels: {model: m, severity: critical}
            exp_annotations: {summary: Spot checks show that m is less precise than it promises.}
