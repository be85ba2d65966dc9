package events

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func TestRingKeepsTheLatestRecords(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	ring := NewRing()
	capacity, low, next := defaults().Capacity, 0, 0
	for range 300 {
		if random.IntN(5) == 0 {
			capacity = 1 + random.IntN(3*chunkSize)
			if err := ring.Configure(map[string]string{"event.ringBufferCapacity": strconv.Itoa(capacity)}); err != nil {
				t.Fatal(err)
			}
		}
		low = max(low, next-capacity)
		var batch Batch
		for range random.IntN(3) * random.IntN(chunkSize+1) {
			batch.Add(Event{Time: int64(next)})
			next++
		}
		ring.Append(nil, batch.Events)
		low = max(low, next-capacity)

		if gotLow, gotNext := ring.Bounds(); int(gotLow) != low || int(gotNext) != next {
			t.Fatalf("bounds are %d, %d; want %d, %d", gotLow, gotNext, low, next)
		}
		start, count := max(0, low-2)+random.IntN(next-low+4), random.IntN(2*chunkSize)
		want := 0
		if start >= low && start < next {
			want = min(count, next-start)
		}
		records := ring.Read(uint64(start), count)
		if len(records) != want {
			t.Fatalf("Read(%d, %d) of [%d, %d) gave %d records", start, count, low, next, len(records))
		}
		for i, record := range records {
			if record.Time != int64(start+i) {
				t.Fatalf("record %d is event %d", start+i, record.Time)
			}
		}
	}
}

func TestWaitEndsWithTheNextAppend(t *testing.T) {
	ring := NewRing()
	waiting := ring.Wait(0)
	select {
	case <-waiting:
		t.Fatal("an empty ring has record 0")
	default:
	}
	ring.Append(nil, []Event{{}})
	<-waiting
	<-ring.Wait(0)
}

func TestBadSettingsFallBackAndAreNamed(t *testing.T) {
	ring := NewRing()
	err := ring.Configure(map[string]string{"event.trackingEnabled": "false", "event.ringBufferCapacity": "0"})
	if err == nil || !strings.Contains(err.Error(), "event.ringBufferCapacity") {
		t.Errorf("error is %v", err)
	}
	want := defaults()
	want.Enabled = false
	if got := ring.Settings(); got != want {
		t.Errorf("settings are %+v", got)
	}
	ring.Append(nil, []Event{{}})
	if _, next := ring.Bounds(); next != 0 {
		t.Error("an event was kept with tracking off")
	}
}

func BenchmarkAppend(b *testing.B) {
	ring, batch := NewRing(), make([]Event, 256)
	for b.Loop() {
		ring.Append(nil, batch)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(batch)), "ns/event")
}
