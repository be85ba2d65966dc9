partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: production
            resources:
              guaranteed: {vcore: 64, memory: 256Gi}
            properties:
              preemption.delay: 3s
          - name: research
            resources:
              guaranteed: {vcore: 48, memory: 192Gi}
              max: {vcore: 64, memory: 384Gi}
            properties:
              preemption.delay: 10s
            queues:
              - name: training
                resources:
                  guaranteed: {vcore: 32, memory: 128Gi}
              - name: notebooks
                resources:
                  guaranteed: {vcore: 16, memory: 64Gi}
                limits:
                  - limit: each user
                    users: ["*"]
                    maxresources: {vcore: 6}
                  - limit: the lab as a whole
                    groups: [lab]
                    maxresources: {vcore: 8}
          - name: ci
            maxapplications: 3
            resources:
              guaranteed: {vcore: 8, memory: 32Gi}
          - name: reports
            resources:
              max: {vcore: 12, memory: 48Gi}
          - name: batch
            properties:
              application.sort.policy: drf
