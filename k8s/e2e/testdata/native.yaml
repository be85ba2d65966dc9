partitions:
  - name: default
    placementrules:
      - name: provided
      # Each scenario gets the queue root.NAMESPACE, but user stray gets none.
      - name: tag
        value: namespace
        create: true
        filter: {type: deny, users: [stray]}
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: disruption
            properties:
              preemption.policy: fence
            queues:
              - name: borrower
              - name: owner
                properties:
                  preemption.delay: 1s
                resources:
                  guaranteed: {vcore: 2, memory: 2Gi}
          - name: small
            resources:
              max: {vcore: 1}
          - name: large
          - name: autoscaler
            resources:
              max: {vcore: 3}
          - name: deadline
            properties:
              runtime.max: 1h
