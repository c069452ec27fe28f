# See docs/operations.md.
#
#   interlock cluster secrets deploy/secrets
#   kubectl apply -k deploy
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: interlock

images:
  - { name: interlock, newName: interlock, newTag: dev } # where you pushed deploy/Dockerfile

resources: [kubernetes/namespace.yaml, kubernetes/nats.yaml, kubernetes/clickhouse.yaml, kubernetes/setup.yaml, kubernetes/services.yaml]

patches:
  - { path: kubernetes/every-service.yaml, target: { kind: Deployment } }

configMapGenerator:
  - { name: nats, files: [nats/server.conf, nats/accounts.conf] }
  - { name: clickhouse, files: [clickhouse/users.xml, clickhouse/tls.xml] }

secretGenerator:
  - name: setup
    files: [secrets/setup/nats_url, secrets/setup/ca.crt]
  - name: gateway
    files: [secrets/gateway/nats_url, secrets/gateway/ca.crt, secrets/gateway/tls.crt, secrets/gateway/tls.key]
  - name: console
    files: [secrets/console/nats_url, secrets/console/ca.crt, secrets/console/tls.crt, secrets/console/tls.key]
  - name: intent
    files: [secrets/intent/nats_url, secrets/intent/ca.crt]
  - name: plan
    files: [secrets/plan/nats_url, secrets/plan/ca.crt]
  - name: toolgate
    files: [secrets/toolgate/nats_url, secrets/toolgate/ca.crt]
  - name: redact
    files: [secrets/redact/nats_url, secrets/redact/ca.crt]
  - name: history
    files: [secrets/history/nats_url, secrets/history/ca.crt]
  - name: audit
    files: [secrets/audit/nats_url, secrets/audit/ca.crt, secrets/audit/signing_key, secrets/audit/clickhouse_url]
  - name: control
    files: [secrets/control/nats_url, secrets/control/ca.crt, secrets/control/admin_key]
  - name: nats
    files: [secrets/nats/passwords.conf, secrets/nats/seats.conf, secrets/nats/ca.crt, secrets/nats/tls.crt, secrets/nats/tls.key]
  - name: clickhouse
    files: [secrets/clickhouse/tls.crt, secrets/clickhouse/tls.key]
  - name: clickhouse-passwords
    envs: [secrets/clickhouse/passwords.env]
