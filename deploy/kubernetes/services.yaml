# What is particular to each service. every-service.yaml adds the rest.
apiVersion: apps/v1
kind: Deployment
metadata: { name: gateway }
spec:
  selector: { matchLabels: { app: gateway } }
  template:
    metadata: { labels: { app: gateway } }
    spec:
      volumes: [{ name: secrets, secret: { secretName: gateway } }]
      containers:
        - name: interlock
          args: [run, gateway]
          env:
            - { name: INTERLOCK_TLS_CERT_FILE, value: /run/interlock/tls.crt }
            - { name: INTERLOCK_TLS_KEY_FILE, value: /run/interlock/tls.key }
          readinessProbe: { httpGet: { scheme: HTTPS } }
---
apiVersion: v1
kind: Service
metadata: { name: gateway }
spec:
  selector: { app: gateway }
  ports: [{ name: https, port: 443, targetPort: 8080 }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: console }
spec:
  selector: { matchLabels: { app: console } }
  template:
    metadata: { labels: { app: console } }
    spec:
      volumes: [{ name: secrets, secret: { secretName: console } }]
      containers:
        - name: interlock
          args: [run, console]
          env:
            - { name: INTERLOCK_TLS_CERT_FILE, value: /run/interlock/tls.crt }
            - { name: INTERLOCK_TLS_KEY_FILE, value: /run/interlock/tls.key }
          readinessProbe: { httpGet: { scheme: HTTPS } }
---
apiVersion: v1
kind: Service
metadata: { name: console }
spec:
  selector: { app: console }
  ports: [{ name: https, port: 443, targetPort: 8080 }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: intent }
spec:
  selector: { matchLabels: { app: intent } }
  template:
    metadata: { labels: { app: intent } }
    spec:
      volumes: [{ name: secrets, secret: { secretName: intent } }]
      containers:
        - name: interlock
          args: [run, intent]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: plan }
spec:
  selector: { matchLabels: { app: plan } }
  template:
    metadata: { labels: { app: plan } }
    spec:
      volumes: [{ name: secrets, secret: { secretName: plan } }]
      containers:
        - name: interlock
          args: [run, plan]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: toolgate }
spec:
  selector: { matchLabels: { app: toolgate } }
  template:
    metadata: { labels: { app: toolgate } }
    spec:
      volumes: [{ name: secrets, secret: { secretName: toolgate } }]
      containers:
        - name: interlock
          args: [run, toolgate]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: redact }
spec:
  selector: { matchLabels: { app: redact } }
  template:
    metadata: { labels: { app: redact } }
    spec:
      volumes: [{ name: secrets, secret: { secretName: redact } }]
      containers:
        - name: interlock
          args: [run, redact]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: history }
spec:
  selector: { matchLabels: { app: history } }
  template:
    metadata: { labels: { app: history } }
    spec:
      volumes: [{ name: secrets, secret: { secretName: history } }]
      containers:
        - name: interlock
          args: [run, history]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: audit }
spec:
  selector: { matchLabels: { app: audit } }
  template:
    metadata: { labels: { app: audit } }
    spec:
      volumes: [{ name: secrets, secret: { secretName: audit } }]
      containers:
        - name: interlock
          args: [run, audit]
          env:
            - { name: INTERLOCK_SIGNING_KEY_FILE, value: /run/interlock/signing_key }
            - { name: INTERLOCK_CLICKHOUSE_URL_FILE, value: /run/interlock/clickhouse_url }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: control }
spec:
  selector: { matchLabels: { app: control } }
  template:
    metadata: { labels: { app: control } }
    spec:
      volumes: [{ name: secrets, secret: { secretName: control } }]
      containers:
        - name: interlock
          args: [run, control]
          env:
            - { name: INTERLOCK_ADMIN_KEY_FILE, value: /run/interlock/admin_key }
