partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: production
            resources:
              guaranteed: {vcore: 32, memory: 128Gi}
          - name: research
            resources:
              guaranteed: {vcore: 16, memory: 64Gi}
              max: {vcore: 48, memory: 256Gi}
            limits:
              - limit: the lab as a whole
                groups: [lab]
                maxresources: {vcore: 8}
          - name: batch
            properties:
              application.sort.policy: drf
          - name: ci
            maxapplications: 2
