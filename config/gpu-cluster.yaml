# A GPU cluster that uses what Allot adds to YuniKorn's format: weighted DRF, a
# withheld guarantee and reservations.
partitions:
  - name: default

    nodesortpolicy:
      type: binpacking # fill nodes, to keep whole ones free for large jobs
      resourceweights: {nvidia.com/gpu: 4, vcore: 1, memory: 1}

    queues:
      - name: root
        submitacl: "*"
        properties:
          queue.sort.policy: drf
          drf.exclude: pods
        queues:
          - name: serving
            resources:
              guaranteed: {nvidia.com/gpu: 8}
            properties:
              guarantee.policy: withhold # kept free while idle, so a burst starts at once

          - name: training
            properties:
              weight: 3 # three times the share of notebooks
            queues:
              - name: vision
              - name: speech

          - name: notebooks
            resources:
              max: {nvidia.com/gpu: 8}
            properties:
              application.sort.policy: drf

    reservations:
      - id: training-node
        node: gpu-01
        queue: root.training
        resources: {nvidia.com/gpu: 8, vcore: 64, memory: 512Gi}
        labels: {purpose: long runs}
      - id: speech-share # carved out of the one above
        refines: training-node
        queue: root.training.speech
        resources: {nvidia.com/gpu: 2, vcore: 16, memory: 128Gi}
