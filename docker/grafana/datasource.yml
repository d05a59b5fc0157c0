apiVersion: 1
datasources:
  - name: Prometheus
    type: prometheus
    access: proxy
    url: http://prometheus:9090
    isDefault: true # The dashboard names no data source, so that it can be imported anywhere.
    jsonData:
      timeInterval: 15s
