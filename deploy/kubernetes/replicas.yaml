apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: streamtext
spec:
  serviceName: streamtext-replicas
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: streamtext
  template:
    metadata:
      labels:
        app.kubernetes.io/name: streamtext
    spec:
      automountServiceAccountToken: false
      # Otherwise the Services would set STREAMTEXT_* variables of their own.
      enableServiceLinks: false
      # Time to save and upload the last snapshot.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: streamtext
          image: registry.example.com/streamtext:0.2.0 # where you pushed deploy/Dockerfile's image
          args: [serve]
          envFrom:
            - configMapRef:
                name: streamtext
            - secretRef:
                name: streamtext
          ports:
            - name: http
              containerPort: 8080
          # The port opens once the snapshot is restored, which may include a download.
          startupProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 5
            failureThreshold: 120
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 15
            timeoutSeconds: 10
            failureThreshold: 4
          # Ready means caught up with the training topic.
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests:
              cpu: "1"
              memory: 1Gi
            limits:
              memory: 2Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: data
              mountPath: /data
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 10Gi
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: streamtext
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: streamtext
