yunikornDefaults:
  kubernetes.qps: 500
  service.enableConfigHotRefresh: true
  queues.yaml: |
    partitions:
      - name: default
        placementrules:
          - {name: fixed, value: root.lab}
        queues:
          - name: root
            queues:
              - name: lab
                submitacl: " lab"
                budget: {period: month, hours: {vcore: 1000}}
                limits:
                  - {limit: alice, users: [alice], maxresources: {vcore: 2}}
admission: {enabled: true, failurePolicy: Fail}
serviceMonitor: {enabled: true}
alerts: {enabled: true}
dashboard: {enabled: true}
