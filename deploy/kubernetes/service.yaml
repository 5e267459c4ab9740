apiVersion: v1
kind: Service
metadata:
  name: streamtext
spec:
  selector:
    app.kubernetes.io/name: streamtext
  ports:
    - name: http
      port: 8080
      targetPort: http
---
# Gives each replica a name of its own, for its metrics and its live page.
apiVersion: v1
kind: Service
metadata:
  name: streamtext-replicas
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: streamtext
  ports:
    - name: http
      port: 8080
      targetPort: http
