apiVersion: apps/v1
kind: Deployment
metadata: { name: any }
spec:
  replicas: 2
  strategy: { rollingUpdate: { maxUnavailable: 0 } }
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext: { runAsNonRoot: true, seccompProfile: { type: RuntimeDefault } }
      volumes: [{ name: tmp, emptyDir: { sizeLimit: 1Gi } }]
      containers:
        - name: interlock
          image: interlock
          env:
            - { name: INTERLOCK_NATS_URL_FILE, value: /run/interlock/nats_url }
            - { name: SSL_CERT_FILE, value: /run/interlock/ca.crt }
          ports: [{ name: http, containerPort: 8080 }]
          readinessProbe: { httpGet: { path: /readyz, port: http }, periodSeconds: 2 }
          livenessProbe: { tcpSocket: { port: http }, initialDelaySeconds: 60 }
          # Time for the Service to stop sending, before the port closes.
          lifecycle: { preStop: { sleep: { seconds: 3 } } }
          resources: { requests: { cpu: 250m, memory: 512Mi }, limits: { memory: 2Gi } }
          securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: [ALL] } }
          volumeMounts:
            - { name: secrets, mountPath: /run/interlock, readOnly: true }
            - { name: tmp, mountPath: /tmp }
