// Package reference tests the scheduler against a plain model that keeps no index
// and recomputes every sum and order from the asks themselves.
//
// Seeded runs drive both on a virtual clock. Each placement must be the one that
// the model picks; where the rules leave a choice, the choice must be allowed. A
// failure prints its seed and a shrunk transcript, which runs as a regression
// test once it is saved in testdata, or in testdata/proxy to run through the proxy.
//
// The model also says what must happen: each refusal, and each booking, hold, eviction,
// swap, timeout, retry and report that is due. It reads which nodes are booked from the
// scheduler, and judges for itself what may backfill. Some runs play work to its end:
// with exact run times every booking must be kept, and under an endless flow of small
// work a large ask or gang must run.
//
// Usage over time, the orders by it and budgets are recomputed from a log of the
// allocations. Some runs declare classes of asks, rehearse gangs, put nodes in racks or
// keep disruption budgets, as the Kubernetes scheduler does.
//
// The parts, which wiring_test.go puts together:
//
//	model              the state, and sums that are recomputed from it
//	editor             changes the model as an input or a decision requires
//	...Rules           say what may happen; they only read the model
//	...Checks          hold each thing that the scheduler does against the rules
//	shim               takes the scheduler's calls, and hands them to the checks
//	manager, operator  call the scheduler, as a resource manager and a person would
//	world              plays the lines of a transcript
//	generator          writes a transcript from a seed, with a ...Writer for each topic
//
// The runs count the milestones that they reach, and fail if one is missed; -v lists
// them. Some runs go through the proxy, as messages of the scheduler interface.
//
//	go test ./test/reference                           # 100,000 steps
//	go test ./test/reference -steps 10000000 -timeout 0
//	go test ./test/reference -run Seeded -seed 42 -steps 1 # one run again
//	go test ./test/reference -run Transcripts/NAME -trace  # with its effects
//
// To show that a change to the engine alters no decision, run this before and
// after it, with this package unchanged, and compare the two files:
//
//	go test ./test/reference -run Seeded -decisions "$PWD/before.txt"
package reference
