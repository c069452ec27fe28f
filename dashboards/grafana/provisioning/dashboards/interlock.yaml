# Mount dashboards/grafana/dashboards at the path below.
apiVersion: 1
providers:
  - name: interlock
    folder: Interlock
    type: file
    options:
      path: /var/lib/grafana/dashboards/interlock
