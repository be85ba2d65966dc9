// Package transcript runs the scenarios in testdata against the scheduler on a
// virtual clock. A scenario is a series of blocks: commands, a line "----", what
// came out, and a blank line. The ledgers are checked after every command.
// "go test ./test/transcript -update" rewrites the outputs, for review as a diff.
//
// Sizes are written cpu=2 memory=4Gi gpu=1. The asks of application a are a/0, a/1, ...
//
//	partition KEY: VALUE      a key for the next "queues"; likewise "root KEY: VALUE"
//	queues                    load a file whose root has the indented list that follows
//	node N SIZE [drained] [label:K=V]   also resize-node N SIZE, relabel N label:K=V, drain N, open N, remove-node N
//	class C [label:K=V] [alone] [prefers=NODE [choices=N]]   declare a class; recheck [class=C] [node=N]
//	app A [queue=Q] [user=U] [groups=G,H] [force] [gang=COUNT SIZE [hard] [timeout=D]] [tag:K=V] [runtime=D]
//	ask A SIZE [count=N] [priority=P] [on=NODE] [requires=NODE] [group=G] [placeholder]
//	      [optout] [originator] [meek] [runtime=D] [class=C] [tag:K=V]  adds application A to queue A if need be
//	resize KEY SIZE, foreign KEY on=NODE SIZE, remove-app A, quota A [SIZE]
//	release KEY... | A/* [as=TYPE]; confirm [KEY...] ends what was told to stop
//	refuse A|KEY NODE|* [unless-gone=KEY], allow   set and clear predicate refusals
//	apart A|KEY...            predicates keep those asks of one application on different nodes
//	reserve ID node=N|nodes=N,M [queue=Q SIZE] [refines=ID] [from=D] [until=D]   D counts from now
//	unreserve ID [SIZE], reservations
//	set-clock D               set the wall clock, which starts at 1970-01-12T13:46:40Z, forward
//	suspend, resume app=A | queue=Q; pause, unpause
//	schedule; wait DURATION   run, then list what is parked
//	why KEY; show states|needs|events
package transcript
