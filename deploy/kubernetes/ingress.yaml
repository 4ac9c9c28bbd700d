# Only what browsers need faces the world. Back ends and operators use the two services.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: kgrec
spec:
  tls:
    - hosts: [recommend.example.com]
      secretName: kgrec-tls
  rules:
    - host: recommend.example.com
      http:
        paths:
          - path: /recommend
            pathType: Exact
            backend: &replicas
              service: {name: kgrec-replicas, port: {name: http}}
          - {path: /predict, pathType: Exact, backend: *replicas}
          - {path: /similar, pathType: Exact, backend: *replicas}
          - path: /events
            pathType: Exact
            backend:
              service: {name: kgrec-primary, port: {name: http}}
