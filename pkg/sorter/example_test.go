package sorter_test

import (
	"fmt"
	"log"
	"math"

	"github.com/allot-scheduler/allot/pkg/sorter"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// The case of the DRF paper: on 9 CPUs and 18 GB, a's tasks need more memory and b's more
// CPU. Both end with two thirds of their dominant resource.
func ExampleNewDRF() {
	tasks := map[string]map[string]int64{"a": {"cpu": 1, "gb": 4}, "b": {"cpu": 3, "gb": 1}}
	clients := sorter.NewDRF(map[string]int64{"cpu": 9, "gb": 18})
	check(clients.Put("a", 1))
	check(clients.Put("b", 1))

	var grants []string
	for range 5 {
		for name := range clients.All() {
			check(clients.Charge(name, tasks[name]))
			grants = append(grants, name)
			break
		}
	}
	fmt.Println(grants)
	// Output: [a b a b a]
}

// A client of weight 3 comes first three times as often as one of weight 1.
func ExampleNewRandom() {
	clients := sorter.NewRandom(1)
	check(clients.Put("light", 1))
	check(clients.Put("heavy", 3))

	first := map[string]float64{}
	for range 10_000 {
		for name := range clients.All() {
			first[name]++
			break
		}
	}
	fmt.Println(math.Round(first["heavy"] / first["light"]))
	// Output: 3
}
