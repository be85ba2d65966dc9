package resource

import (
	"strconv"
	"strings"
)

var byteUnits = []struct {
	suffix string
	size   int64
}{
	{"Ei", 1 << 60}, {"E", 1e18}, {"Pi", 1 << 50}, {"P", 1e15}, {"Ti", 1 << 40}, {"T", 1e12},
	{"Gi", 1 << 30}, {"G", 1e9}, {"Mi", 1 << 20}, {"M", 1e6}, {"Ki", 1 << 10}, {"k", 1e3},
}

// FormatAmount writes an amount exactly, in the queue file's quantity syntax.
func FormatAmount(name string, amount int64) string {
	switch {
	case amount == 0:
	case name == "vcore" && amount%1000 == 0:
		amount /= 1000
	case name == "vcore":
		return strconv.FormatInt(amount, 10) + "m"
	case name == "memory" || name == "ephemeral-storage" || strings.HasPrefix(name, "hugepages-"):
		for _, unit := range byteUnits {
			if amount%unit.size == 0 {
				return strconv.FormatInt(amount/unit.size, 10) + unit.suffix
			}
		}
	}
	return strconv.FormatInt(amount, 10)
}

// Format writes v for people, as in "2 vcore, 4Gi memory".
func (n *Names) Format(v Vector) string {
	if len(v) == 0 {
		return "nothing"
	}
	parts := make([]string, len(v))
	for i, e := range v {
		name := n.Name(e.ID)
		parts[i] = FormatAmount(name, e.Amount) + " " + name
	}
	return strings.Join(parts, ", ")
}
