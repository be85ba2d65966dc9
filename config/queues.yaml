# A shared cluster: two teams with guarantees, and a queue per namespace for the
# rest. Check any change with: allot validate config/queues.yaml
partitions:
  - name: default

    # The first rule that yields a usable queue places the application.
    placementrules:
      - name: provided # the queue that it asks for, if that exists
      - name: tag # or else root.namespaces.<its namespace>, made on demand
        value: namespace
        create: true
        parent:
          name: fixed
          value: root.namespaces

    queues:
      - name: root
        submitacl: "*" # or "ann,bob dev,ops": users, one space, groups
        queues:
          - name: eng
            resources:
              # CPU is called vcore: 2 is two cores, 500m half of one.
              guaranteed: {vcore: 24, memory: 96Gi} # won back by preemption
              max: {vcore: 64, memory: 256Gi} # never exceeded
            queues:
              - name: prod
                resources:
                  guaranteed: {vcore: 16, memory: 64Gi}
                properties:
                  preemption.delay: 10s # how long an ask waits before it preempts
              - name: batch
                resources:
                  guaranteed: {vcore: 8, memory: 32Gi}
                properties:
                  preemption.min.runtime: 5m # younger work is not preempted

          - name: research
            maxapplications: 50 # running at once; the others wait
            resources:
              guaranteed: {vcore: 8, memory: 32Gi}
              max: {vcore: 48, memory: 192Gi}
            properties:
              application.sort.policy: fair # the default is fifo
            limits:
              - limit: each user
                users: ["*"]
                maxapplications: 10
                maxresources: {vcore: 24, memory: 96Gi}

          - name: namespaces
            parent: true
            childtemplate: # what each queue made here starts with
              resources:
                max: {vcore: 8, memory: 32Gi}

          - name: default # takes what no rule places
