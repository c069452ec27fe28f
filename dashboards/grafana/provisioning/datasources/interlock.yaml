# Grafana fills in the variables from its environment. Whoever can open a
# dashboard can run any SQL as this user: see docs/console.md.
apiVersion: 1
datasources:
  - name: Interlock
    uid: interlock
    type: grafana-clickhouse-datasource
    jsonData:
      protocol: http
      host: $INTERLOCK_CLICKHOUSE_HOST
      port: $INTERLOCK_CLICKHOUSE_PORT
      username: $INTERLOCK_CLICKHOUSE_USER
      defaultDatabase: interlock
    secureJsonData:
      password: $INTERLOCK_CLICKHOUSE_PASSWORD
