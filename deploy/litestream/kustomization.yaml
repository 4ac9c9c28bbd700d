# Hands these files to the pods in ../kubernetes.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

configMapGenerator:
  - name: kgrec-litestream
    files: [follow, litestream.yml, restore]
