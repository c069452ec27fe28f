apiVersion: v1
kind: Namespace
metadata:
  name: interlock
  labels: { pod-security.kubernetes.io/enforce: restricted }
---
# From outside the namespace, only the API, the console and NATS's client port can be reached.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: inside }
spec:
  podSelector: {}
  ingress: [{ from: [{ podSelector: {} }] }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: callers }
spec:
  podSelector: { matchExpressions: [{ key: app, operator: In, values: [gateway, console, nats] }] }
  ingress: [{ ports: [{ port: 8080 }, { port: 4222 }] }]
