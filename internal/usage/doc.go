// Package usage keeps what queues, users and groups have used over time.
//
// A Ledger has an Account for each user and group in each queue, and a QueueAccount for
// each queue. Nothing ticks. An account knows what it holds and since which second, so its
// usage at any later time follows from those. It is settled, that is brought up to the
// present, only just before its holdings change, and so at most once a second. Readers
// settle copies.
//
// For example, an account that holds 2 GPUs from 23:00 and gives them back at 01:30 is
// touched twice. The second time, it notes 7,200 GPU-seconds for the one day and 10,800 for
// the next, and moves its decayed total along the curve between the two times.
//
// Times are whole Unix seconds, and days are those of UTC. Resources go by name, since the
// engine's IDs do not outlive it. Only the engine's goroutine may use a Ledger.
package usage
