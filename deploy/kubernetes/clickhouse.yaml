# One server. Verdicts go on while it is down, and LOG holds what it misses.
apiVersion: v1
kind: Service
metadata: { name: clickhouse }
spec:
  selector: { app: clickhouse }
  ports: [{ name: https, port: 8443 }]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: clickhouse }
spec:
  serviceName: clickhouse
  selector: { matchLabels: { app: clickhouse } }
  template:
    metadata: { labels: { app: clickhouse } }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: { runAsNonRoot: true, runAsUser: 101, fsGroup: 101, seccompProfile: { type: RuntimeDefault } }
      volumes:
        - { name: config, configMap: { name: clickhouse } }
        - { name: secrets, secret: { secretName: clickhouse } }
      containers:
        - name: clickhouse
          image: clickhouse/clickhouse-server:26.7
          envFrom: [{ secretRef: { name: clickhouse-passwords } }]
          readinessProbe: { httpGet: { path: /ping, port: 8443, scheme: HTTPS } }
          resources: { requests: { cpu: "1", memory: 4Gi } }
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
          volumeMounts:
            - { name: config, subPath: users.xml, mountPath: /etc/clickhouse-server/users.d/interlock.xml }
            - { name: config, subPath: tls.xml, mountPath: /etc/clickhouse-server/config.d/tls.xml }
            - { name: secrets, mountPath: /run/interlock, readOnly: true }
            - { name: data, mountPath: /var/lib/clickhouse }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 200Gi } } }
