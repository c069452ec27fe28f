apiVersion: v1
kind: Service
metadata: { name: nats }
spec:
  clusterIP: None
  # The servers must find each other before any is ready.
  publishNotReadyAddresses: true
  selector: { app: nats }
  ports: [{ name: client, port: 4222 }, { name: route, port: 6222 }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: nats }
spec:
  maxUnavailable: 1
  selector: { matchLabels: { app: nats } }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: nats }
spec:
  serviceName: nats
  replicas: 3
  podManagementPolicy: Parallel
  selector: { matchLabels: { app: nats } }
  template:
    metadata: { labels: { app: nats } }
    spec:
      automountServiceAccountToken: false
      securityContext: { runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001, seccompProfile: { type: RuntimeDefault } }
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - { topologyKey: kubernetes.io/hostname, labelSelector: { matchLabels: { app: nats } } }
      volumes:
        - { name: config, configMap: { name: nats } }
        - { name: secrets, secret: { secretName: nats } }
      containers:
        - name: nats
          image: nats:2.15-alpine
          workingDir: /etc/interlock
          env: [{ name: POD, valueFrom: { fieldRef: { fieldPath: metadata.name } } }]
          command:
            - nats-server
            - --config=nats/server.conf
            - --name=$(POD)
            - --store_dir=/data
            - --http_port=8222
            - --cluster_advertise=$(POD).nats:6222
            - --routes=nats://nats-0.nats:6222,nats://nats-1.nats:6222,nats://nats-2.nats:6222
          # Ready means that its streams have caught up, so a roll-out never takes two away.
          readinessProbe: { httpGet: { path: /healthz, port: 8222 }, periodSeconds: 5 }
          # A server that met a full disk stores nothing until it is restarted.
          livenessProbe: { httpGet: { path: "/healthz?js-enabled-only=true", port: 8222 }, initialDelaySeconds: 120 }
          resources: { requests: { cpu: "1", memory: 2Gi } }
          securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: [ALL] } }
          volumeMounts:
            - { name: config, mountPath: /etc/interlock/nats, readOnly: true }
            - { name: secrets, mountPath: /etc/interlock/secrets/nats, readOnly: true }
            - { name: data, mountPath: /data }
  volumeClaimTemplates:
    - metadata: { name: data }
      # More than the streams' limits, which come to 80 GiB by default.
      spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 100Gi } } }
