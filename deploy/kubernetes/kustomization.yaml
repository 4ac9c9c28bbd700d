# One primary, two read replicas, and an ingress that sends each request to the right one.
# Set the images, the bucket and the host, create the two secrets, then: kubectl apply -k .
#   kgrec-keys:    KGREC_API_KEY and KGREC_ADMIN_KEY
#   kgrec-storage: LITESTREAM_ACCESS_KEY_ID and LITESTREAM_SECRET_ACCESS_KEY
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources: [primary.yaml, replicas.yaml, ingress.yaml, ../litestream]

images:
  - name: kgrec
    newTag: 0.1.0
  # No earlier release: docs/replicas.md says why.
  - name: litestream/litestream
    newTag: 0.5.17

configMapGenerator:
  - name: kgrec
    literals:
      - KGREC_DB=/data/kgrec.db
      - REPLICA_URL=s3://example-bucket/kgrec
