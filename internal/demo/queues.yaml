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
                budget: {period: day, hours: {nvidia.com/gpu: 3}, spent: last}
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
            limits:
              - limit: a trial account
                users: [guest]
                budget: {period: day, hours: {vcore: 50m}}
          - name: hpc
            budget: {period: month, hours: {vcore: 5000}}
    reservations:
      - {id: on-call, node: general-1, queue: root.production, resources: {vcore: 4, memory: 16Gi}}
      # The demo moves these days to tomorrow.
      - id: workshop
        nodes: [gpu-2, gpu-3]
        queue: root.research.notebooks
        resources: {vcore: 4, nvidia.com/gpu: 2}
        from: 2000-01-01T09:00:00Z
        until: 2000-01-01T13:00:00Z
      - id: firmware
        nodes: [general-7, general-8, general-9]
        from: 2000-01-01T10:00:00Z
        until: 2000-01-01T12:00:00Z
