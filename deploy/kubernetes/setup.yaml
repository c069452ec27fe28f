# Makes the streams. It removes itself, so that it runs again with each apply.
apiVersion: batch/v1
kind: Job
metadata: { name: setup }
spec:
  backoffLimit: 20
  ttlSecondsAfterFinished: 60
  template:
    spec:
      restartPolicy: OnFailure
      automountServiceAccountToken: false
      securityContext: { runAsNonRoot: true, seccompProfile: { type: RuntimeDefault } }
      volumes: [{ name: secrets, secret: { secretName: setup } }]
      containers:
        - name: interlock
          image: interlock
          args: [cluster, setup]
          env:
            - { name: INTERLOCK_NATS_URL_FILE, value: /run/interlock/nats_url }
            - { name: SSL_CERT_FILE, value: /run/interlock/ca.crt }
          securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: [ALL] } }
          volumeMounts: [{ name: secrets, mountPath: /run/interlock, readOnly: true }]
