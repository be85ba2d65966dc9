# A Slurm site's policy: accounts that share by their past use, a cap on each user,
# a time limit and an allocation of GPU-hours. docs/slurm.md explains how to try it.
partitions:
  - name: default

    nodesortpolicy:
      type: binpacking        # fill nodes, to keep whole ones free for large jobs
      spare: [nvidia.com/gpu] # work without GPUs takes GPU nodes last

    placementrules:
      - {name: provided, create: true} # an account that is not listed gets a queue of weight 1

    queues:
      - name: root
        submitacl: "*"
        properties:
          queue.sort.policy: usage       # fair share among accounts
          application.sort.policy: usage # and among the users of each
          usage.halflife: 168h           # PriorityDecayHalfLife=7-0
          runtime.max: 336h              # MaxTime=14-0
        queues:
          - name: science # a parent account
            properties: {weight: 4} # Fairshare=4
            queues:
              - {name: physics, properties: {weight: 2}}
              - {name: chemistry}
              - {name: biology}

          - name: ml
            properties: {weight: 2}
            budget: # GrpTRESMins=gres/gpu=600000, reset monthly
              period: month
              hours: {nvidia.com/gpu: 10000}
              spent: last # then only on room that nobody else wants

          - name: teaching
            limits:
              - limit: no student takes more than a node
                users: ["*"]
                maxresources: {vcore: 64} # MaxTRESPerUser=cpu=64
                maxapplications: 10       # MaxJobsPerUser=10
