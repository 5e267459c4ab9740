# Any option of `streamtext serve`. Secrets go in the Secret named streamtext.
apiVersion: v1
kind: ConfigMap
metadata:
  name: streamtext
data:
  STREAMTEXT_BROKERS: kafka:9092
  STREAMTEXT_HTTP: 0.0.0.0:8080
  STREAMTEXT_LOG_FORMAT: json
  # STREAMTEXT_BACKUP: s3://your-bucket/streamtext
