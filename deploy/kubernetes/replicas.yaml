apiVersion: v1
kind: Service
metadata:
  name: kgrec-replicas
spec:
  selector: {app: kgrec, role: replica}
  ports: [{name: http, port: 8080}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kgrec-replicas
spec:
  replicas: 2
  selector:
    matchLabels: {app: kgrec, role: replica}
  template:
    metadata:
      labels: {app: kgrec, role: replica}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # their variables would start with KGREC_
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: follow
          image: litestream/litestream
          restartPolicy: Always
          command: [/litestream/follow]
          envFrom:
            - configMapRef: {name: kgrec}
            - secretRef: {name: kgrec-storage}
          volumeMounts: &data
            - {name: data, mountPath: /data}
            - {name: litestream, mountPath: /litestream}
          securityContext: &confined
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          startupProbe:
            exec:
              command: [sh, -c, test -f "$KGREC_DB"]
            periodSeconds: 2
            failureThreshold: 900
          # A follower that meets a gap in the copy stalls in silence, until it restores afresh.
          livenessProbe:
            exec:
              command: [sh, -c, find "$KGREC_DB-txid" -mmin -5 | grep -q .]
            periodSeconds: 30
      containers:
        - name: kgrec
          image: kgrec
          # All replicas go stale together when the primary is down, so allow it time to return.
          args: [serve, --replica, --primary=http://kgrec-primary:8080, --max-lag-seconds=900]
          envFrom:
            - configMapRef: {name: kgrec}
            - secretRef: {name: kgrec-keys}
          ports: [{name: http, containerPort: 8080}]
          volumeMounts: *data
          securityContext: *confined
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 2Gi}
          livenessProbe:
            httpGet: {path: /health, port: http}
          readinessProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 2
      volumes:
        - name: data
          emptyDir: {}
        - name: litestream
          configMap: {name: kgrec-litestream, defaultMode: 0755}
