openapi: 3.1.0
info:
  title: Allot
  version: v1
  license: {name: Apache 2.0, identifier: Apache-2.0}
  description: |
    Allot's own routes. YuniKorn's, under /ws/v1, are not described here.

    Amounts are in base units: vcore in thousandths, memory in bytes. Later releases may add
    keys to replies, and values to their strings. Lists are read in short slices while
    scheduling goes on, so a long one is not one instant's picture.
servers:
  - url: /allot/v1
# A core that its token protects beyond loopback wants the token for reading too.
security: [{}, {token: []}]
paths:
  /status:
    get:
      operationId: getStatus
      summary: Whether a partition is being scheduled
      parameters:
        - {$ref: "#/components/parameters/partition"}
        - {$ref: "#/components/parameters/rm"}
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {$ref: "#/components/schemas/Status"}}
        default: {$ref: "#/components/responses/Refusal"}
  /overview:
    get:
      operationId: getOverview
      summary: One partition at a glance
      parameters:
        - {$ref: "#/components/parameters/partition"}
        - {$ref: "#/components/parameters/rm"}
        - {name: brief, in: query, description: "Leaves queues and usage empty", schema: {type: boolean, default: false}}
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {$ref: "#/components/schemas/Overview"}}
        default: {$ref: "#/components/responses/Refusal"}
  /queues:
    get:
      operationId: listQueues
      summary: Every queue, in tree order
      parameters:
        - {$ref: "#/components/parameters/partition"}
        - {$ref: "#/components/parameters/rm"}
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Queue"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /tree:
    get:
      operationId: getTree
      summary: A page of one subtree, with pending and blocked asks
      parameters:
        - {$ref: "#/components/parameters/partition"}
        - {$ref: "#/components/parameters/rm"}
        - {$ref: "#/components/parameters/search"}
        - {$ref: "#/components/parameters/offset"}
        - {$ref: "#/components/parameters/limit"}
        - {name: queue, in: query, description: "The top of the subtree", schema: {type: string, default: root}}
        - {name: only, in: query, description: "Keeps the queues in this state", schema: {type: string, enum: [all, pending, at-max, below-guarantee, suspended], default: all}}
        - {name: sort, in: query, description: "Figures go from the largest down", schema: {type: string, enum: [tree, share, running, pending, at-max, below-guarantee], default: tree}}
        - {name: open, in: query, description: "Queues whose children are listed, although their level does not fit", schema: {type: array, items: {type: string}}}
        - {name: close, in: query, description: "Queues whose children are left out", schema: {type: array, items: {type: string}}}
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {$ref: "#/components/schemas/Tree"}}
        default: {$ref: "#/components/responses/Refusal"}
  /usage:
    get:
      operationId: listUsage
      summary: What users and groups hold now, nearest to a limit first
      parameters:
        - {$ref: "#/components/parameters/partition"}
        - {$ref: "#/components/parameters/rm"}
        - {$ref: "#/components/parameters/search"}
        - {$ref: "#/components/parameters/offset"}
        - {$ref: "#/components/parameters/limit"}
        - {name: kind, in: query, description: "Keeps users or groups", schema: {type: string, enum: [all, user, group], default: all}}
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {$ref: "#/components/schemas/PageOfUsage"}}
        default: {$ref: "#/components/responses/Refusal"}
  /usage/history:
    get:
      operationId: getHistory
      summary: What queues, users or groups have used over a span of days
      parameters:
        - {$ref: "#/components/parameters/partition"}
        - {$ref: "#/components/parameters/rm"}
        - {$ref: "#/components/parameters/search"}
        - {$ref: "#/components/parameters/offset"}
        - {$ref: "#/components/parameters/limit"}
        - {name: by, in: query, description: "What to add up by", schema: {type: string, enum: [queue, user, group], default: queue}}
        - {name: from, in: query, description: "The first day (2030-05-17) or month (2030-05), in UTC. By default, the start of the month of the last day", schema: {type: string}}
        - {name: until, in: query, description: "The first day or month that is left out. By default, tomorrow", schema: {type: string}}
        - {name: queue, in: query, description: "Keeps the work in this queue and below it", schema: {type: string}}
        - {$ref: "#/components/parameters/name"}
        - {$ref: "#/components/parameters/parent"}
        - {name: sort, in: query, description: "A resource: the most hours of it come first. By default, the order is by name", schema: {type: string}}
        - {name: daily, in: query, description: "Adds each day", schema: {type: boolean, default: false}}
        - {name: format, in: query, description: "As CSV, all rows come unless limit is given", schema: {type: string, enum: [json, csv], default: json}}
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {$ref: "#/components/schemas/History"}}
            text/csv: {schema: {type: string}}
        default: {$ref: "#/components/responses/Refusal"}
  /usage/shares:
    get:
      operationId: listShares
      summary: Decayed shares of usage, the largest first
      parameters:
        - {$ref: "#/components/parameters/partition"}
        - {$ref: "#/components/parameters/rm"}
        - {$ref: "#/components/parameters/search"}
        - {$ref: "#/components/parameters/offset"}
        - {$ref: "#/components/parameters/limit"}
        - {name: by, in: query, description: "Whose shares", schema: {type: string, enum: [queue, user, group], default: queue}}
        - {$ref: "#/components/parameters/parent"}
        - {$ref: "#/components/parameters/name"}
        - {name: ranked, in: query, description: "Keeps those that are sorted by usage", schema: {type: boolean, default: false}}
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {$ref: "#/components/schemas/PageOfShare"}}
        default: {$ref: "#/components/responses/Refusal"}
  /usage/budgets:
    get:
      operationId: listBudgets
      summary: Budgets, the most spent first
      parameters:
        - {$ref: "#/components/parameters/partition"}
        - {$ref: "#/components/parameters/rm"}
        - {$ref: "#/components/parameters/search"}
        - {$ref: "#/components/parameters/offset"}
        - {$ref: "#/components/parameters/limit"}
        - {name: kind, in: query, description: "Whose budgets", schema: {type: string, enum: [all, queue, user, group], default: all}}
        - {$ref: "#/components/parameters/name"}
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {$ref: "#/components/schemas/PageOfBudget"}}
        default: {$ref: "#/components/responses/Refusal"}
  /users:
    get:
      operationId: listAccounts
      summary: Users and groups with an active application
      parameters:
        - {$ref: "#/components/parameters/partition"}
        - {$ref: "#/components/parameters/rm"}
        - {$ref: "#/components/parameters/search"}
        - {$ref: "#/components/parameters/offset"}
        - {$ref: "#/components/parameters/limit"}
        - {name: kind, in: query, description: "Keeps users or groups", schema: {type: string, enum: [all, user, group], default: all}}
        - {$ref: "#/components/parameters/name"}
        - {name: sort, in: query, description: "Figures go from the largest down", schema: {type: string, enum: [name, share, pending, limit], default: name}}
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {$ref: "#/components/schemas/PageOfAccount"}}
        default: {$ref: "#/components/responses/Refusal"}
  /applications:
    get:
      operationId: listApplications
      summary: Applications, with their reasons
      parameters:
        - {$ref: "#/components/parameters/partition"}
        - {$ref: "#/components/parameters/rm"}
        - {$ref: "#/components/parameters/search"}
        - {$ref: "#/components/parameters/offset"}
        - {$ref: "#/components/parameters/limit"}
        - {name: queue, in: query, description: "Keeps those in this queue and below it", schema: {type: string}}
        - {name: user, in: query, description: "Keeps this user's", schema: {type: string}}
        - {name: group, in: query, description: "Keeps those that count against this group's limits", schema: {type: string}}
        - {name: state, in: query, description: "active, all, or states with commas between them, such as running,completed", schema: {type: string, default: active}}
        - {name: pending, in: query, description: "Keeps those with a pending ask", schema: {type: boolean, default: false}}
        - {name: blocker, in: query, description: "Keeps those with an ask that this blocks", schema: {type: string}}
        - {name: sort, in: query, description: "Figures go from the largest down", schema: {type: string, enum: [oldest, newest, id, pending, allocations], default: oldest}}
        - {name: counts, in: query, description: "Adds counts by state and blocker", schema: {type: boolean, default: false}}
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {$ref: "#/components/schemas/ApplicationPage"}}
        default: {$ref: "#/components/responses/Refusal"}
  /application:
    get:
      operationId: getApplication
      summary: All that is known of one application
      parameters:
        - {$ref: "#/components/parameters/partition"}
        - {$ref: "#/components/parameters/rm"}
        - {name: application, in: query, required: true, description: "The application's ID", schema: {type: string}}
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {$ref: "#/components/schemas/ApplicationDetail"}}
        default: {$ref: "#/components/responses/Refusal"}
  /nodes:
    get:
      operationId: listNodes
      summary: Nodes
      parameters:
        - {$ref: "#/components/parameters/partition"}
        - {$ref: "#/components/parameters/rm"}
        - {$ref: "#/components/parameters/search"}
        - {$ref: "#/components/parameters/offset"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/nodeCondition"}
        - {$ref: "#/components/parameters/nodeLabel"}
        - {$ref: "#/components/parameters/nodeSort"}
        - {name: counts, in: query, description: "Adds counts by condition", schema: {type: boolean, default: false}}
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {$ref: "#/components/schemas/NodePage"}}
        default: {$ref: "#/components/responses/Refusal"}
  /node:
    get:
      operationId: getNode
      summary: One node, with its attributes
      parameters:
        - {$ref: "#/components/parameters/partition"}
        - {$ref: "#/components/parameters/rm"}
        - {name: node, in: query, required: true, description: "The node's ID", schema: {type: string}}
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {$ref: "#/components/schemas/NodeDetail"}}
        default: {$ref: "#/components/responses/Refusal"}
  /node-groups:
    get:
      operationId: listNodeGroups
      summary: Nodes, summed up by the value of an attribute
      parameters:
        - {$ref: "#/components/parameters/partition"}
        - {$ref: "#/components/parameters/rm"}
        - {$ref: "#/components/parameters/search"}
        - {$ref: "#/components/parameters/offset"}
        - {$ref: "#/components/parameters/limit"}
        - {name: by, in: query, required: true, description: "The attribute", schema: {type: string}}
        - {$ref: "#/components/parameters/nodeCondition"}
        - {$ref: "#/components/parameters/nodeLabel"}
        - {$ref: "#/components/parameters/nodeSort"}
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {$ref: "#/components/schemas/PageOfNodeGroup"}}
        default: {$ref: "#/components/responses/Refusal"}
  /allocations:
    get:
      operationId: listAllocations
      summary: The work of one application or one node, oldest first
      parameters:
        - {$ref: "#/components/parameters/partition"}
        - {$ref: "#/components/parameters/rm"}
        - {$ref: "#/components/parameters/search"}
        - {$ref: "#/components/parameters/offset"}
        - {$ref: "#/components/parameters/limit"}
        - {name: application, in: query, description: "The application's ID; give this or node", schema: {type: string}}
        - {name: node, in: query, description: "The node's ID", schema: {type: string}}
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {$ref: "#/components/schemas/PageOfAllocation"}}
        default: {$ref: "#/components/responses/Refusal"}
  /bookings:
    get:
      operationId: listBookings
      summary: Bookings, by start
      parameters:
        - {$ref: "#/components/parameters/partition"}
        - {$ref: "#/components/parameters/rm"}
        - {$ref: "#/components/parameters/search"}
        - {$ref: "#/components/parameters/offset"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {$ref: "#/components/schemas/PageOfBooking"}}
        default: {$ref: "#/components/responses/Refusal"}
  /why:
    get:
      operationId: getWhy
      summary: Why an application, ask or pod is pending
      parameters:
        - {$ref: "#/components/parameters/partition"}
        - {$ref: "#/components/parameters/rm"}
        - {name: application, in: query, description: "The application's ID; give this or pod", schema: {type: string}}
        - {name: ask, in: query, description: "An ask's key. By default, the first that is pending", schema: {type: string}}
        - {name: pod, in: query, description: "A Kubernetes pod, as NAMESPACE/NAME", schema: {type: string}}
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {$ref: "#/components/schemas/Why"}}
        default: {$ref: "#/components/responses/Refusal"}
  /reservations:
    get:
      operationId: listReservations
      summary: Every reservation and maintenance window
      parameters:
        - {$ref: "#/components/parameters/partition"}
        - {$ref: "#/components/parameters/rm"}
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Reservation"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /suspensions:
    get:
      operationId: listSuspensions
      summary: The suspended queues, then applications
      parameters:
        - {$ref: "#/components/parameters/partition"}
        - {$ref: "#/components/parameters/rm"}
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Suspension"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /probe:
    get:
      operationId: getProbe
      summary: Whether every scheduling loop makes progress
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {$ref: "#/components/schemas/Probe"}}
        "503":
          description: A loop is stuck
          content:
            application/json: {schema: {$ref: "#/components/schemas/Probe"}}
        default: {$ref: "#/components/responses/Refusal"}
  /openapi.json:
    get:
      operationId: getOpenAPI
      summary: This description
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {type: object}}
        default: {$ref: "#/components/responses/Refusal"}
  /plan:
    post:
      operationId: plan
      summary: What a queue file would do; nothing is changed
      parameters:
        - {$ref: "#/components/parameters/rm"}
      requestBody:
        required: true
        content: {application/yaml: {schema: {type: string}}}
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {$ref: "#/components/schemas/Plan"}}
        default: {$ref: "#/components/responses/Refusal"}
  /reserve:
    post:
      operationId: reserve
      summary: Set room aside for a queue, or close nodes for maintenance
      security: [{token: []}]
      parameters:
        - {$ref: "#/components/parameters/partition"}
        - {$ref: "#/components/parameters/rm"}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ReserveRequest"}}}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Refusal"}
  /unreserve:
    post:
      operationId: unreserve
      summary: Give back a reservation, or part of it
      security: [{token: []}]
      parameters:
        - {$ref: "#/components/parameters/partition"}
        - {$ref: "#/components/parameters/rm"}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/UnreserveRequest"}}}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Refusal"}
  /suspend:
    post:
      operationId: suspend
      summary: Stop placing the asks of an application or queue
      security: [{token: []}]
      parameters:
        - {$ref: "#/components/parameters/partition"}
        - {$ref: "#/components/parameters/rm"}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/SuspensionRequest"}}}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Refusal"}
  /resume:
    post:
      operationId: resume
      summary: Lift a suspension
      security: [{token: []}]
      parameters:
        - {$ref: "#/components/parameters/partition"}
        - {$ref: "#/components/parameters/rm"}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/SuspensionRequest"}}}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Refusal"}
  /forget:
    post:
      operationId: forget
      summary: Drop a resource manager that has left
      security: [{token: []}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ForgetRequest"}}}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Refusal"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    partition: {name: partition, in: query, description: "The partition's bare name", schema: {type: string, default: default}}
    rm: {name: rm, in: query, description: "The resource manager's ID, if several have the partition", schema: {type: string}}
    search: {name: search, in: query, description: "Part of a name, in any case", schema: {type: string}}
    name: {name: name, in: query, description: "Keeps those with this very name", schema: {type: string}}
    parent: {name: parent, in: query, description: "By queue: keeps the children of the queue with this path", schema: {type: string}}
    offset: {name: offset, in: query, description: "How many items to skip", schema: {type: integer, minimum: 0, default: 0}}
    limit: {name: limit, in: query, description: "The most items to return", schema: {type: integer, minimum: 0, maximum: 10000, default: 100}}
    nodeCondition: {name: only, in: query, description: "Keeps the nodes in this condition", schema: {type: string, enum: [all, drained, cordoned, maintenance, reserved, held, booked], default: all}}
    nodeLabel: {name: label, in: query, description: "Keeps the nodes with this attribute, as KEY=VALUE", schema: {type: string}}
    nodeSort: {name: sort, in: query, description: "Figures go from the largest down", schema: {type: string, enum: [id, share, free, allocations], default: id}}
  responses:
    Refusal:
      description: >-
        400 for a malformed request, 401 or 403 without the right token, 404 for an unknown name, 409 for a conflict or
        an ambiguous partition, 413 for a body over 16 MiB, and 503 while the core is stuck or the route is busy.
      content:
        application/json: {schema: {$ref: "#/components/schemas/Error"}}
  # Written by: go test ./internal/serve/openapi -update
  schemas:
    Account:
      type: object
      description: "Account is one user or group with an active application."
      required: [kind, name, runningApplications, pendingAsks, share, limits]
      properties:
        kind: {$ref: "#/components/schemas/Kind"}
        name: {type: string}
        used: {$ref: "#/components/schemas/Amounts"}
        pending: {$ref: "#/components/schemas/Amounts"}
        runningApplications: {type: integer, format: int64}
        pendingAsks: {type: integer, format: int64}
        share: {type: number, format: double, description: "`share` is the largest fraction of the partition that it holds of any resource."}
        limits: {type: array, items: {$ref: "#/components/schemas/Usage"}, description: "`limits` has a row for each queue on which a limit applies, the nearest to it first."}
    Action: {type: string, description: "Action is what a queue file does to a partition or a queue."}
    Allocation:
      type: object
      description: "Allocation is work on a node. Foreign work has no application, and no times."
      required: [node, placeholder, declared, leaving]
      properties:
        ask: {type: string}
        application: {type: string}
        queue: {type: string}
        user: {type: string}
        node: {type: string}
        resources: {$ref: "#/components/schemas/Amounts"}
        taskGroup: {type: string}
        placeholder: {type: boolean}
        started: {type: string, format: date-time}
        expectedEnd: {type: string, format: date-time}
        declared: {type: boolean, description: "`declared` says that `expectedEnd` is no estimate, and `leaving` that it has been told to stop."}
        leaving: {type: boolean}
    Amounts: {type: object, additionalProperties: {type: integer, format: int64}, description: "Amounts maps resource names to amounts. In a limit, an absent name is unlimited."}
    Application:
      type: object
      description: "Application is one application. Lists of them are oldest first."
      required: [id, queue, user, state, suspended, submitted, allocations, pendingAsks]
      properties:
        id: {type: string}
        queue: {type: string}
        user: {type: string}
        state: {type: string}
        suspended: {type: boolean}
        submitted: {type: string, format: date-time}
        allocated: {$ref: "#/components/schemas/Amounts"}
        pending: {$ref: "#/components/schemas/Amounts"}
        allocations: {type: integer, format: int64}
        pendingAsks: {type: integer, format: int64}
        reason: {$ref: "#/components/schemas/Reason", description: "`reason` is that of the first pending ask, or of the rejection."}
    ApplicationCounts:
      type: object
      description: "ApplicationCounts covers the applications that pass every filter but state, pending and blocker."
      required: [states, waiting, blocked]
      properties:
        states: {type: object, additionalProperties: {type: integer, format: int64}}
        waiting: {type: integer, format: int64, description: "`waiting` counts those with a pending ask."}
        blocked: {type: array, items: {$ref: "#/components/schemas/Blocked"}}
    ApplicationDetail:
      type: object
      description: "ApplicationDetail is all that is known of one application. Its reason has the expected start."
      required: [id, queue, user, state, suspended, submitted, allocations, pendingAsks, blocked, bookings, events]
      properties:
        id: {type: string}
        queue: {type: string}
        user: {type: string}
        state: {type: string}
        suspended: {type: boolean}
        submitted: {type: string, format: date-time}
        allocated: {$ref: "#/components/schemas/Amounts"}
        pending: {$ref: "#/components/schemas/Amounts"}
        allocations: {type: integer, format: int64}
        pendingAsks: {type: integer, format: int64}
        reason: {$ref: "#/components/schemas/Reason", description: "`reason` is that of the first pending ask, or of the rejection."}
        groups: {type: array, items: {type: string}}
        started: {type: string, format: date-time}
        finished: {type: string, format: date-time}
        peak: {$ref: "#/components/schemas/Amounts"}
        blocked: {type: array, items: {$ref: "#/components/schemas/Blocked"}}
        gang: {$ref: "#/components/schemas/Gang"}
        bookings: {type: array, items: {$ref: "#/components/schemas/Booking"}}
        events: {type: array, items: {$ref: "#/components/schemas/Event"}, description: "`events` has the latest that the core still keeps, newest first."}
    ApplicationPage:
      type: object
      description: "ApplicationPage is a page of applications."
      required: [total, offset, items]
      properties:
        total: {type: integer, format: int64}
        offset: {type: integer, format: int64}
        items: {type: array, items: {$ref: "#/components/schemas/Application"}}
        counts: {$ref: "#/components/schemas/ApplicationCounts", description: "`counts` is there only if it was asked for."}
    Blocked:
      type: object
      description: "Blocked counts the pending asks that wait on one kind of blocker."
      required: [blocker, asks]
      properties:
        blocker: {type: string}
        asks: {type: integer, format: int64}
    Booking:
      type: object
      description: "Booking is room and quota promised to a waiting ask or gang. Lists of them are by start."
      required: [members, nodes, since, start, expectedEnd, declared]
      properties:
        ask: {type: string}
        application: {type: string}
        queue: {type: string}
        user: {type: string}
        members: {type: integer, format: int64}
        resources: {$ref: "#/components/schemas/Amounts", description: "of all the members"}
        nodes: {type: array, items: {type: string}, description: "`nodes` is empty while it waits for a limit."}
        since: {type: string, format: date-time}
        start: {type: string, format: date-time}
        expectedEnd: {type: string, format: date-time, description: "`expectedEnd` holds if it starts on time. `declared` says that its run time is no estimate."}
        declared: {type: boolean}
    Branch:
      type: object
      description: "Branch is a queue, and how it fares."
      required: [path, depth, leaf, dynamic, draining, suspended, policy, weight, withhold, runningApplications, maxApplications, children, open, pendingAsks, blockedAtMax]
      properties:
        path: {type: string}
        depth: {type: integer, format: int64, description: "0 for root"}
        leaf: {type: boolean}
        dynamic: {type: boolean, description: "`dynamic` queues were made by a placement rule."}
        draining: {type: boolean}
        suspended: {type: boolean, description: "`suspended` is set on the queue that was named, not on its descendants."}
        policy: {type: string, description: "`policy` orders a leaf's applications, or a parent's children."}
        weight: {type: number, format: double}
        withhold: {type: boolean}
        guaranteed: {$ref: "#/components/schemas/Amounts"}
        max: {$ref: "#/components/schemas/Amounts", description: "`max` is the queue's own; on root it is the capacity of the partition."}
        allocated: {$ref: "#/components/schemas/Amounts"}
        pending: {$ref: "#/components/schemas/Amounts"}
        runningApplications: {type: integer, format: int64}
        maxApplications: {type: integer, minimum: 0, description: "0 is unlimited"}
        children: {type: integer, format: int64}
        open: {type: boolean, description: "`open` says that its children follow it in the list."}
        ceiling: {$ref: "#/components/schemas/Amounts", description: "`ceiling` is the least max on the way to root."}
        pendingAsks: {type: integer, format: int64}
        blockedAtMax: {type: integer, format: int64, description: "`blockedAtMax` counts the pending asks that a max or maxapplications holds back, its own or one above it."}
        belowGuarantee: {type: array, items: {type: string}, description: "`belowGuarantee` lists the resources that it waits for while it holds less than its guarantee."}
    Budget:
      type: object
      description: "Budget is a budget, and how much of it has gone in the present period."
      required: [kind, name, queue, period, whenSpent, renews, hours, spent, share]
      properties:
        kind: {$ref: "#/components/schemas/Kind"}
        name: {type: string}
        queue: {type: string, description: "`queue` is where the budget is set."}
        period: {type: string, description: "`period` is day, week or month."}
        whenSpent: {type: string, description: "`whenSpent` is wait, or last if work then runs in room that nobody else wants."}
        renews: {type: string, format: date-time}
        hours: {$ref: "#/components/schemas/Hours"}
        spent: {$ref: "#/components/schemas/Hours"}
        share: {type: number, format: double, description: "`share` is the largest part spent of any resource. Running work can take it past 1."}
        exhausted: {type: array, items: {type: string}, description: "`exhausted` names the resources that have run out."}
    Claim:
      type: object
      description: "Claim is room on a node that is held or booked for an ask, reserved for a queue, or closed for maintenance."
      required: [kind]
      properties:
        kind: {$ref: "#/components/schemas/Condition"}
        ask: {type: string}
        application: {type: string}
        queue: {type: string}
        user: {type: string}
        reservation: {type: string}
        resources: {$ref: "#/components/schemas/Amounts"}
        from: {type: string, format: date-time}
        until: {type: string, format: date-time}
        upcoming: {type: boolean, description: "`upcoming` says that a reservation or maintenance window has yet to open. It is then no condition."}
    Condition: {type: string, description: "Condition is something that keeps new work from a node, or from a part of it."}
    Consumer:
      type: object
      description: "Consumer is one queue, user or group. A queue's figures take in its subtree."
      required: [name, hours, seconds]
      properties:
        name: {type: string}
        splits: {type: boolean, description: "`splits` says that queues below it have a part in its figures."}
        hours: {$ref: "#/components/schemas/Hours"}
        seconds: {type: object, additionalProperties: {type: integer}, description: "`seconds` holds exact integers, which may need more than 64 bits."}
        days: {type: array, items: {$ref: "#/components/schemas/Day"}, description: "`days` is there only if it was asked for, and leaves out idle days."}
    Counters:
      type: object
      description: "Counters are totals since the core started, but for `inbox`."
      required: [inputs, runs, allocated, released, preempted, inbox]
      properties:
        inputs: {type: integer, minimum: 0, description: "updates applied"}
        runs: {type: integer, minimum: 0, description: "allocation runs"}
        allocated: {type: integer, minimum: 0}
        released: {type: integer, minimum: 0}
        preempted: {type: integer, minimum: 0}
        inbox: {type: integer, format: int64, description: "updates waiting now"}
    Day:
      type: object
      description: "Day is one day of a consumer's history."
      required: [day, hours, seconds]
      properties:
        day: {type: string}
        wholeMonth: {type: boolean, description: "`wholeMonth` says that it stands for all of its month, since a very large history keeps the older months whole."}
        hours: {$ref: "#/components/schemas/Hours"}
        seconds: {type: object, additionalProperties: {type: integer}, description: "`seconds` holds exact integers, which may need more than 64 bits."}
    Effect:
      type: object
      description: "Effect is what happens to some of one application's asks or allocations."
      required: [application, queue, user, count]
      properties:
        application: {type: string}
        queue: {type: string}
        user: {type: string}
        count: {type: integer, format: int64}
        resources: {$ref: "#/components/schemas/Amounts"}
        text: {type: string, description: "`text` gives the cause, for Stops and Preemptible."}
    Error:
      type: object
      description: "Error is the body of every refusal. Both texts are the same."
      required: [status_code, message, description]
      properties:
        status_code: {type: integer, format: int64}
        message: {type: string}
        description: {type: string}
    Event:
      type: object
      description: "Event is something that happened to an application, or to a run of its asks."
      required: [time, text]
      properties:
        time: {type: string, format: date-time}
        text: {type: string}
        asks: {type: integer, format: int64, description: "`asks` counts the asks that it happened to, and `ask` is the key of the last."}
        ask: {type: string}
    Excess:
      type: object
      description: "Excess is a queue, user or group that would be over a limit."
      required: [kind, name, queue, text]
      properties:
        kind: {$ref: "#/components/schemas/Kind"}
        name: {type: string}
        queue: {type: string}
        text: {type: string, description: "`text` is a sentence with the numbers."}
    FailingCheck:
      type: object
      description: "FailingCheck is a health check that fails, and why."
      required: [name, text]
      properties:
        name: {type: string}
        text: {type: string}
    ForgetRequest:
      type: object
      description: "Forget names a resource manager that has left, to be dropped."
      additionalProperties: false
      properties:
        rm: {type: string}
    Gang:
      type: object
      description: "Gang is the part of an application that starts whole."
      required: [hard, placed, taskGroups]
      properties:
        total: {$ref: "#/components/schemas/Amounts", description: "`total` and `hard` are as declared. They and `placed` are known while the application is active."}
        hard: {type: boolean}
        placed: {type: integer, format: int64, description: "`placed` counts the placeholders on nodes."}
        taskGroups: {type: array, items: {$ref: "#/components/schemas/TaskGroup"}}
    GroupMember:
      type: object
      description: "GroupMember is a part of a Node."
      required: [id, share]
      properties:
        id: {type: string}
        share: {type: number, format: double}
        conditions: {type: array, items: {$ref: "#/components/schemas/Condition"}}
    History:
      type: object
      description: "History is what queues, users or groups have used over a span of days in UTC."
      required: [by, from, until, durable, total, offset, items]
      properties:
        by: {$ref: "#/components/schemas/Kind"}
        from: {type: string, description: "`from` is the first day, and `until` the first that is left out."}
        until: {type: string}
        durable: {type: boolean, description: "`durable` is false if the core forgets its history when it stops."}
        total: {type: integer, format: int64}
        offset: {type: integer, format: int64}
        items: {type: array, items: {$ref: "#/components/schemas/Consumer"}}
    Hours: {type: object, additionalProperties: {type: number, format: double}, description: "Hours maps resource names to amounts times hours, in base units."}
    Kind: {type: string, description: "Kind tells users from groups."}
    Node:
      type: object
      description: "Node is one node. Lists of them are ordered by `id`."
      required: [id, drained, allocations, held, share, cordoned]
      properties:
        id: {type: string}
        drained: {type: boolean}
        capacity: {$ref: "#/components/schemas/Amounts"}
        allocated: {$ref: "#/components/schemas/Amounts"}
        occupied: {$ref: "#/components/schemas/Amounts", description: "`occupied` is taken by foreign work."}
        available: {$ref: "#/components/schemas/Amounts"}
        allocations: {type: integer, format: int64}
        held: {type: boolean, description: "`held` nodes are kept or booked for a waiting ask."}
        share: {type: number, format: double, description: "`share` is the largest fraction of any resource that is in use or reserved."}
        cordoned: {type: boolean, description: "`cordoned` nodes get no new work from their resource manager."}
        reserved: {$ref: "#/components/schemas/Amounts", description: "`reserved` is the part of `available` that is set aside for queues."}
        conditions: {type: array, items: {$ref: "#/components/schemas/Condition"}, description: "`conditions` sums up the rest, in the order of the constants."}
        claims: {type: array, items: {$ref: "#/components/schemas/Claim"}, description: "`claims` says for whom it is kept, now or later."}
    NodeCounts:
      type: object
      description: "NodeCounts covers the nodes that pass every filter but only."
      required: [all, conditions, labels]
      properties:
        all: {type: integer, format: int64}
        conditions: {type: object, additionalProperties: {type: integer, format: int64}}
        labels: {type: array, items: {type: string}, description: "`labels` lists the attributes that are of use for grouping: some nodes share a value."}
    NodeDetail:
      type: object
      description: "NodeDetail is one node with its attributes."
      required: [id, drained, allocations, held, share, cordoned]
      properties:
        id: {type: string}
        drained: {type: boolean}
        capacity: {$ref: "#/components/schemas/Amounts"}
        allocated: {$ref: "#/components/schemas/Amounts"}
        occupied: {$ref: "#/components/schemas/Amounts", description: "`occupied` is taken by foreign work."}
        available: {$ref: "#/components/schemas/Amounts"}
        allocations: {type: integer, format: int64}
        held: {type: boolean, description: "`held` nodes are kept or booked for a waiting ask."}
        share: {type: number, format: double, description: "`share` is the largest fraction of any resource that is in use or reserved."}
        cordoned: {type: boolean, description: "`cordoned` nodes get no new work from their resource manager."}
        reserved: {$ref: "#/components/schemas/Amounts", description: "`reserved` is the part of `available` that is set aside for queues."}
        conditions: {type: array, items: {$ref: "#/components/schemas/Condition"}, description: "`conditions` sums up the rest, in the order of the constants."}
        claims: {type: array, items: {$ref: "#/components/schemas/Claim"}, description: "`claims` says for whom it is kept, now or later."}
        attributes: {type: object, additionalProperties: {type: string}}
    NodeGroup:
      type: object
      description: "NodeGroup sums up the nodes that have one value of an attribute. Lists of them are by value."
      required: [value, nodes, members]
      properties:
        value: {type: string, description: "`value` is empty for the nodes without the attribute."}
        nodes: {type: integer, format: int64}
        capacity: {$ref: "#/components/schemas/Amounts"}
        used: {$ref: "#/components/schemas/Amounts", description: "`used` includes foreign work, and `reserved` is idle."}
        reserved: {$ref: "#/components/schemas/Amounts"}
        members: {type: array, items: {$ref: "#/components/schemas/GroupMember"}, description: "`members` are its first nodes."}
    NodePage:
      type: object
      description: "NodePage is a page of nodes."
      required: [total, offset, items]
      properties:
        total: {type: integer, format: int64}
        offset: {type: integer, format: int64}
        items: {type: array, items: {$ref: "#/components/schemas/Node"}}
        counts: {$ref: "#/components/schemas/NodeCounts", description: "`counts` is there only if it was asked for."}
    Overview:
      type: object
      description: "Overview is one partition at a glance. Its size is bounded."
      required: [time, partitions, partition, queues, usage, utilization, blocked, counters, history, problems]
      properties:
        time: {type: string, format: date-time}
        partitions: {type: array, items: {$ref: "#/components/schemas/PartitionName"}, description: "`partitions` lists those of every resource manager."}
        partition: {anyOf: [{$ref: "#/components/schemas/Partition"}, {type: "null"}], description: "`partition` is the one that the rest describes: the one asked for, else \"default\", else the first. It is null while there is none."}
        queues: {$ref: "#/components/schemas/PageOfQueue", description: "`queues` is in tree order. Of a larger tree it holds the upper levels."}
        usage: {$ref: "#/components/schemas/PageOfUsage", description: "`usage` starts with the rows nearest to their limit."}
        utilization: {type: array, items: {$ref: "#/components/schemas/Utilization"}, description: "`utilization` has one entry for each resource that nodes offer, by name."}
        blocked: {type: array, items: {$ref: "#/components/schemas/Blocked"}, description: "`blocked` starts with the blocker that holds most asks."}
        counters: {$ref: "#/components/schemas/Counters", description: "`counters` and `history` cover the whole core."}
        history: {type: array, items: {$ref: "#/components/schemas/Sample"}, description: "`history` has a sample a second for the last five minutes, oldest first."}
        problems: {type: array, items: {type: string}, description: "`problems` has a sentence for each failing health check."}
        stopped: {type: string, description: "`stopped` says why nothing is being scheduled in the partition, if that is so."}
    PageOfAccount:
      type: object
      description: "Page is a part of a list. `total` counts all the items that match the filters."
      required: [total, offset, items]
      properties:
        total: {type: integer, format: int64}
        offset: {type: integer, format: int64}
        items: {type: array, items: {$ref: "#/components/schemas/Account"}}
    PageOfAllocation:
      type: object
      description: "Page is a part of a list. `total` counts all the items that match the filters."
      required: [total, offset, items]
      properties:
        total: {type: integer, format: int64}
        offset: {type: integer, format: int64}
        items: {type: array, items: {$ref: "#/components/schemas/Allocation"}}
    PageOfBooking:
      type: object
      description: "Page is a part of a list. `total` counts all the items that match the filters."
      required: [total, offset, items]
      properties:
        total: {type: integer, format: int64}
        offset: {type: integer, format: int64}
        items: {type: array, items: {$ref: "#/components/schemas/Booking"}}
    PageOfBudget:
      type: object
      description: "Page is a part of a list. `total` counts all the items that match the filters."
      required: [total, offset, items]
      properties:
        total: {type: integer, format: int64}
        offset: {type: integer, format: int64}
        items: {type: array, items: {$ref: "#/components/schemas/Budget"}}
    PageOfNodeGroup:
      type: object
      description: "Page is a part of a list. `total` counts all the items that match the filters."
      required: [total, offset, items]
      properties:
        total: {type: integer, format: int64}
        offset: {type: integer, format: int64}
        items: {type: array, items: {$ref: "#/components/schemas/NodeGroup"}}
    PageOfQueue:
      type: object
      description: "Page is a part of a list. `total` counts all the items that match the filters."
      required: [total, offset, items]
      properties:
        total: {type: integer, format: int64}
        offset: {type: integer, format: int64}
        items: {type: array, items: {$ref: "#/components/schemas/Queue"}}
    PageOfShare:
      type: object
      description: "Page is a part of a list. `total` counts all the items that match the filters."
      required: [total, offset, items]
      properties:
        total: {type: integer, format: int64}
        offset: {type: integer, format: int64}
        items: {type: array, items: {$ref: "#/components/schemas/Share"}}
    PageOfUsage:
      type: object
      description: "Page is a part of a list. `total` counts all the items that match the filters."
      required: [total, offset, items]
      properties:
        total: {type: integer, format: int64}
        offset: {type: integer, format: int64}
        items: {type: array, items: {$ref: "#/components/schemas/Usage"}}
    Partition:
      type: object
      description: "Partition holds a partition's totals."
      required: [rm, name, paused, nodes, drainedNodes, applications, allocations, pendingAsks, completing]
      properties:
        rm: {type: string}
        name: {type: string}
        paused: {type: boolean}
        capacity: {$ref: "#/components/schemas/Amounts"}
        allocated: {$ref: "#/components/schemas/Amounts"}
        pending: {$ref: "#/components/schemas/Amounts"}
        nodes: {type: integer, format: int64}
        drainedNodes: {type: integer, format: int64}
        applications: {type: integer, format: int64, description: "active ones"}
        allocations: {type: integer, format: int64}
        pendingAsks: {type: integer, format: int64}
        completing: {type: integer, format: int64, description: "`completing` counts those of `applications` that have no work left, and are about to end."}
    PartitionName:
      type: object
      description: "PartitionName identifies a partition within a core."
      required: [rm, name]
      properties:
        rm: {type: string}
        name: {type: string}
    PartitionPlan:
      type: object
      description: "PartitionPlan is the part of a plan that concerns one partition."
      required: [name, action, settings, queues, overLimit, starts, stops, preemptible]
      properties:
        name: {type: string}
        action: {$ref: "#/components/schemas/Action"}
        settings: {type: array, items: {$ref: "#/components/schemas/Setting"}, description: "`settings` are the partition's own."}
        queues: {type: array, items: {$ref: "#/components/schemas/QueueChange"}}
        overLimit: {type: array, items: {$ref: "#/components/schemas/Excess"}, description: "`overLimit` lists who would hold more than a new or changed limit allows."}
        starts: {type: array, items: {$ref: "#/components/schemas/Effect"}, description: "`starts` lists pending asks that would be placed, predicates permitting."}
        stops: {type: array, items: {$ref: "#/components/schemas/Effect"}, description: "`stops` lists pending asks that a limit would newly keep from running."}
        preemptible: {type: array, items: {$ref: "#/components/schemas/Effect"}, description: "`preemptible` lists running work that would newly be open to preemption."}
    Plan:
      type: object
      description: "Plan says what a queue file would do to one resource manager's partitions, compared with leaving things as they are."
      required: [rm, warnings, partitions]
      properties:
        rm: {type: string}
        warnings: {type: array, items: {type: string}, description: "`warnings` are about the file itself, and name the line."}
        partitions: {type: array, items: {$ref: "#/components/schemas/PartitionPlan"}, description: "`partitions` lists only those that would change in some way."}
    Probe:
      type: object
      description: "Probe says whether every scheduling loop makes progress."
      required: [ok, problems]
      properties:
        ok: {type: boolean}
        problems: {type: array, items: {type: string}, description: "`problems` has a sentence for each loop that is stuck."}
    Queue:
      type: object
      description: "Queue is one queue. Lists of them are in tree order: each parent, then its children's subtrees by name. Amounts and counts cover the subtree."
      required: [path, depth, leaf, dynamic, draining, suspended, policy, weight, withhold, runningApplications, maxApplications]
      properties:
        path: {type: string}
        depth: {type: integer, format: int64, description: "0 for root"}
        leaf: {type: boolean}
        dynamic: {type: boolean, description: "`dynamic` queues were made by a placement rule."}
        draining: {type: boolean}
        suspended: {type: boolean, description: "`suspended` is set on the queue that was named, not on its descendants."}
        policy: {type: string, description: "`policy` orders a leaf's applications, or a parent's children."}
        weight: {type: number, format: double}
        withhold: {type: boolean}
        guaranteed: {$ref: "#/components/schemas/Amounts"}
        max: {$ref: "#/components/schemas/Amounts", description: "`max` is the queue's own; on root it is the capacity of the partition."}
        allocated: {$ref: "#/components/schemas/Amounts"}
        pending: {$ref: "#/components/schemas/Amounts"}
        runningApplications: {type: integer, format: int64}
        maxApplications: {type: integer, minimum: 0, description: "0 is unlimited"}
    QueueChange:
      type: object
      description: "QueueChange is what happens to one queue."
      required: [path, action, settings]
      properties:
        path: {type: string}
        action: {$ref: "#/components/schemas/Action"}
        settings: {type: array, items: {$ref: "#/components/schemas/Setting"}}
    Reason:
      type: object
      description: "Reason answers \"why is this pending?\"."
      required: [blocker, text]
      properties:
        blocker: {type: string}
        text: {type: string}
        queue: {type: string, description: "`queue` is the queue whose setting blocks, if any."}
        refusals: {type: object, additionalProperties: {type: integer, format: int64}, description: "`refusals` counts nodes by predicate message."}
        booking: {type: string, description: "`booking` names the ask, reservation or maintenance window whose booking keeps it from free room."}
        expectedStart: {type: string, format: date-time, description: "`expectedStart` is when it should have its room and quota, if that is known."}
    Reservation:
      type: object
      description: "Reservation is a reservation and its state. Lists of them are ordered by `id`."
      required: [id, node, queue, resources, phase, declared, attached]
      properties:
        id: {type: string}
        node: {type: string, description: "Either `node` names one node or `nodes` lists them."}
        nodes: {type: array, items: {type: string}}
        queue: {type: string}
        resources: {$ref: "#/components/schemas/Amounts"}
        from: {type: string, description: "`from` and `until` are in RFC 3339. Either may be absent."}
        until: {type: string}
        labels: {type: object, additionalProperties: {type: string}}
        refines: {type: string, description: "`refines` is the `id` of the reservation that this one is carved from."}
        phase: {type: string}
        missing: {type: array, items: {type: string}, description: "`missing` lists the nodes that it has no effect on, unless that is all of them."}
        used: {$ref: "#/components/schemas/Amounts", description: "`used`, `refined` and `idle` are totals over its nodes while it is attached, and add up to `resources` on each. For a maintenance window, `used` is what still runs on them."}
        refined: {$ref: "#/components/schemas/Amounts"}
        idle: {$ref: "#/components/schemas/Amounts"}
        declared: {type: boolean, description: "`declared` ones come from the queue file."}
        attached: {type: boolean, description: "`attached` is false while the reservation holds no room, and `inactive` says why."}
        inactive: {type: string}
    ReserveRequest:
      type: object
      description: "Reserve asks for an amount on each of some nodes to be set aside for a queue. Without `queue` and `resources` it asks for a maintenance window, which closes the nodes."
      additionalProperties: false
      properties:
        id: {type: string}
        node: {type: string, description: "Either `node` names one node or `nodes` lists them."}
        nodes: {type: array, items: {type: string}}
        queue: {type: string}
        resources: {$ref: "#/components/schemas/Amounts"}
        from: {type: string, description: "`from` and `until` are in RFC 3339. Either may be absent."}
        until: {type: string}
        labels: {type: object, additionalProperties: {type: string}}
        refines: {type: string, description: "`refines` is the `id` of the reservation that this one is carved from."}
    Sample:
      type: object
      description: "Sample holds the rates of one second, and the asks pending at its end."
      required: [time, allocated, released, pendingAsks]
      properties:
        time: {type: string, format: date-time}
        allocated: {type: number, format: double}
        released: {type: number, format: double}
        pendingAsks: {type: integer, format: int64}
    Setting:
      type: object
      description: "Setting is one value that differs, written as in a queue file; empty is unset."
      required: [name, old, new]
      properties:
        name: {type: string}
        old: {type: string}
        new: {type: string}
    Share:
      type: object
      description: "Share is the decayed usage of a queue, or of a user or group in one queue."
      required: [name, share, weight, ranked, halfLifeSeconds]
      properties:
        name: {type: string}
        queue: {type: string, description: "`queue` is the parent of a queue, or the leaf of a user or group."}
        share: {type: number, format: double, description: "Share is the dominant one, of `resource`: 1 after holding all the cluster's for ever."}
        resource: {type: string}
        weight: {type: number, format: double}
        ranked: {type: boolean, description: "`ranked` says that `queue` sorts by usage, and so serves the least Share over `weight` first."}
        halfLifeSeconds: {type: number, format: double}
    Status:
      type: object
      description: "Status says whether a partition is being scheduled. It costs the same at any size, and answers while a loop is stuck."
      required: [time, partitions, partition, failing, signedIn]
      properties:
        time: {type: string, format: date-time}
        partitions: {type: array, items: {$ref: "#/components/schemas/PartitionName"}, description: "`partitions` and `partition` are as in Overview."}
        partition: {anyOf: [{$ref: "#/components/schemas/PartitionName"}, {type: "null"}]}
        capacity: {$ref: "#/components/schemas/Amounts", description: "`capacity`, `allocated` and `pending` are absent while the loop is stuck."}
        allocated: {$ref: "#/components/schemas/Amounts"}
        pending: {$ref: "#/components/schemas/Amounts"}
        stopped: {type: string, description: "`stopped` says why nothing is being scheduled in the partition, if that is so."}
        failing: {type: array, items: {$ref: "#/components/schemas/FailingCheck"}, description: "`failing` lists the health checks of the whole core that fail."}
        signedIn: {type: boolean, description: "`signedIn` says that the request carried the core's token."}
        readOnly: {type: string, description: "`readOnly` says why not even the token can change state, if that is so."}
    Suspension:
      type: object
      description: "Suspension names one application or one queue, never both."
      properties:
        application: {type: string}
        queue: {type: string}
    SuspensionRequest:
      type: object
      description: "Suspension names one application or one queue, never both."
      additionalProperties: false
      properties:
        application: {type: string}
        queue: {type: string}
    TaskGroup:
      type: object
      description: "TaskGroup counts the placeholders of one part of a gang. `resources` is for each."
      required: [name, members, replaced, timedOut]
      properties:
        name: {type: string}
        resources: {$ref: "#/components/schemas/Amounts"}
        members: {type: integer, format: int64}
        replaced: {type: integer, format: int64}
        timedOut: {type: integer, format: int64}
    Tree:
      type: object
      description: "Tree is a page of the queues in one subtree."
      required: [total, offset, items, top, counts]
      properties:
        total: {type: integer, format: int64}
        offset: {type: integer, format: int64}
        items: {type: array, items: {$ref: "#/components/schemas/Branch"}}
        top: {$ref: "#/components/schemas/Branch", description: "`top` is the queue that the subtree starts at, and `properties` are its own and inherited ones."}
        properties: {type: object, additionalProperties: {type: string}}
        counts: {type: object, additionalProperties: {type: integer, format: int64}, description: "`counts` says how many queues each value of the parameter only would keep."}
    UnreserveRequest:
      type: object
      description: "Unreserve gives back part of a reservation, or without `resources` all of it."
      additionalProperties: false
      properties:
        id: {type: string}
        resources: {$ref: "#/components/schemas/Amounts"}
    Usage:
      type: object
      description: "Usage is what one user or group holds within one queue's subtree. There is a row for root, and one for each queue on which a limit applies to them."
      required: [kind, name, queue, runningApplications, maxApplications, share]
      properties:
        kind: {$ref: "#/components/schemas/Kind"}
        name: {type: string}
        queue: {type: string}
        used: {$ref: "#/components/schemas/Amounts"}
        max: {$ref: "#/components/schemas/Amounts"}
        runningApplications: {type: integer, format: int64}
        maxApplications: {type: integer, minimum: 0, description: "0 is unlimited"}
        share: {type: number, format: double, description: "`share` is the largest fraction in use of any of the limits; 0 without one."}
    Utilization:
      type: object
      description: "Utilization says how full the nodes are in one resource, foreign work included."
      required: [resource, capacity, used, reserved, nodes]
      properties:
        resource: {type: string}
        capacity: {type: integer, format: int64}
        used: {type: integer, format: int64}
        reserved: {type: integer, format: int64, description: "`reserved` is set aside for queues, and idle."}
        nodes: {type: array, items: {type: integer, format: int64}, description: "`nodes` counts the nodes by tenths: up to 10%, up to 20%, and so on."}
    Why:
      type: object
      description: "Why is the reason of one ask, or of an application's first pending ask."
      required: [application, reason]
      properties:
        application: {$ref: "#/components/schemas/Application"}
        ask: {type: string}
        reason: {$ref: "#/components/schemas/Reason"}
