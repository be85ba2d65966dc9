partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: queue-max
            resources:
              max: {vcore: 3}
          - name: limits
            limits:
              - limit: alice
                users: [alice]
                maxresources: {vcore: 2}
              - limit: lab
                groups: [lab]
                maxresources: {vcore: 3}
          - name: drf
            properties:
              application.sort.policy: drf
          - name: preemption
            properties:
              preemption.policy: fence
            queues:
              - name: borrower
              - name: owner
                properties:
                  preemption.delay: 1s
                resources:
                  guaranteed: {vcore: 2, memory: 2Gi}
          - name: edits
            resources:
              max: {vcore: 1} # edited
          - name: restarts
            limits:
              - limit: alice
                users: [alice]
                maxresources: {vcore: 8}
          - name: failover
            limits:
              - limit: alice
                users: [alice]
                maxresources: {vcore: 2}
          - name: anti-affinity
          - name: host-ports
          - name: taint
          - name: cordon
          - name: daemons
          - name: gang
          - name: gang-timeout
          - name: two-gangs
          - name: gang-spread
          - name: gang-host-port
          - name: gang-short-of-nodes
          - name: gang-pools
          - name: gang-drf
            properties:
              application.sort.policy: drf
          - name: backfill
          - name: gang-backfill
          - name: bad-runtime
          - name: waited
          - name: foreign
          - name: stall
          - name: metered
          - name: first-release
          - name: features-off
