# Prometheus alert rules. They expect a scrape job named streamtext; see docs/http.md.
groups:
  - name: streamtext
    rules:
      - alert: StreamtextDown
        expr: up{job="streamtext"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."
          description: The service is down, or Prometheus lacks its token.

      - alert: StreamtextStalled
        expr: streamtext_healthy == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "A worker of {{ $labels.instance }} makes no progress."
          description: /healthz names the worker. A restart loses nothing.

      # An average, since each new attempt may clear the trouble for a moment.
      - alert: StreamtextTroubled
        expr: avg_over_time(streamtext_troubled[2m]) > 0.5
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has been unable to go on {{ $labels.part }} for a minute."
          description: It waits for the brokers, a topic or Schema Registry. Its log says which.

      - alert: StreamtextNotReady
        expr: streamtext_ready == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has not caught up with its training topic, or cannot answer."
          description: Its log says what it waits for.

      - alert: StreamtextFallingBehind
        expr: streamtext_lag_messages > 10000 and deriv(streamtext_lag_messages[10m]) >= 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is {{ $value | humanize }} {{ $labels.topic }} messages behind."
          description: The lag is not shrinking. More replicas help with requests, but not with training.

      - alert: StreamtextSlowAnswers
        expr: >
          histogram_quantile(0.99, sum by (instance, route, le) (
            rate(streamtext_latency_seconds_bucket{route!="/learn"}[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The slowest {{ $labels.route }} answers of {{ $labels.instance }} take over a second."
          description: Check its CPU and its request lag.

      - alert: StreamtextRefusingRequests
        expr: sum by (instance) (rate(streamtext_http_refused_total{status=~"429|503"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} turns HTTP requests away."
          description: 429 is overload. 503 is a training topic that cannot be written.

      - alert: StreamtextManyBadRecords
        expr: >
          sum by (instance) (rate(streamtext_rejected_total[10m])) > 0.05 * sum by (instance) (
            rate(streamtext_learned_total[10m]) + rate(streamtext_answered_total[10m]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refuses over one record in twenty."
          description: A producer may have changed its format. The dead letters give the reasons.

      - alert: StreamtextSnapshotFailing
        expr: streamtext_snapshot_failing == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write its snapshot."
          description: Check the disk. A restart would have to learn again all since the last one.

      # An idle service takes no snapshots, so age alone is no fault.
      - alert: StreamtextSnapshotOld
        expr: streamtext_snapshot_age_seconds > 1800 and increase(streamtext_learned_total[30m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is learning, but its snapshot is over half an hour old."
          description: Check --snapshot-every and the log.

      - alert: StreamtextBackupBehind
        expr: time() - streamtext_backup_timestamp_seconds > 3600 and streamtext_snapshot_age_seconds < 1800
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} writes snapshots, but has uploaded none for an hour."
          description: Its log gives the storage's error.

      - alert: StreamtextDrift
        expr: increase(streamtext_drift_alarms_total[15m]) > 0
        labels: {severity: info}
        annotations:
          summary: "The error rate of {{ $labels.instance }} has risen."
          description: The texts or their labels have changed. See docs/drift.md.

      - alert: StreamtextAccuracyFell
        expr: avg_over_time(streamtext_recent_accuracy[1d]) - streamtext_recent_accuracy > 0.1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is over ten points less accurate than in the past day."
          description: The live page's confusion matrix shows which labels suffer.
