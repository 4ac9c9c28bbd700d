apiVersion: v1
kind: Service
metadata:
  name: kgrec-primary
spec:
  selector: {app: kgrec, role: primary}
  ports: [{name: http, port: 8080}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: kgrec-primary
spec:
  replicas: 1 # never more: one process writes
  serviceName: kgrec-primary
  selector:
    matchLabels: {app: kgrec, role: primary}
  template:
    metadata:
      labels: {app: kgrec, role: primary}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # their variables would start with KGREC_
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        # After the loss of the volume, starts from the last copy.
        - name: restore
          image: litestream/litestream
          command: [/litestream/restore]
          envFrom: &storage
            - configMapRef: {name: kgrec}
            - secretRef: {name: kgrec-storage}
          volumeMounts: &data
            - {name: data, mountPath: /data}
            - {name: litestream, mountPath: /litestream}
          securityContext: &confined
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
        # A sidecar: it stops after kgrec, and so ships the last commits.
        - name: replicate
          image: litestream/litestream
          restartPolicy: Always
          args: [replicate, -config, /litestream/litestream.yml]
          envFrom: *storage
          volumeMounts: *data
          securityContext: *confined
      containers:
        - name: kgrec
          image: kgrec
          args: [serve, --litestream]
          envFrom:
            - configMapRef: {name: kgrec}
            - secretRef: {name: kgrec-keys}
          ports: [{name: http, containerPort: 8080}]
          volumeMounts: *data
          securityContext: *confined
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {memory: 4Gi}
          livenessProbe:
            httpGet: {path: /health, port: http}
          readinessProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 2
      volumes:
        - name: litestream
          configMap: {name: kgrec-litestream, defaultMode: 0755}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
