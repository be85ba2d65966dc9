package config

import (
	"math"
	"strings"
	"testing"

	"github.com/allot-scheduler/allot/internal/resource"
)

func TestParseQuantity(t *testing.T) {
	for _, tc := range []struct {
		name, text string
		want       int64
		fault      string
	}{
		{"vcore", "2", 2000, ""},
		{"vcore", "500m", 500, ""},
		{"vcore", "1k", 1e6, ""},
		{"cpu", "2", 2, ""},
		{"memory", " 010 Gi ", 10 << 30, ""},
		{"memory", "7Ei", 7 << 60, ""},
		{"memory", "9223372036854775807", math.MaxInt64, ""},
		{"memory", "9223372036854775808", 0, "too large"},
		{"memory", "8Ei", 0, "too large"},
		{"vcore", "10P", 0, "too large"},
		{"memory", "500m", 0, "only vcore"},
		{"memory", "1K", 0, `did you mean "1k"`},
		{"memory", "4giB", 0, `did you mean "4Gi"`},
		{"memory", "1.5Gi", 0, "fraction"},
		{"memory", "1e3", 0, "suffixes"},
		{"memory", "1,000", 0, "write digits"},
		{"memory", "-1", 0, "negative"},
		{"memory", "+1", 0, "write digits"},
		{"memory", "", 0, "write digits"},
	} {
		got, err := ParseQuantity(tc.name, tc.text)
		if got != tc.want || (err == nil) != (tc.fault == "") || err != nil && !strings.Contains(err.Error(), tc.fault) {
			t.Errorf("%s %q: got %d, %v; want %d, %q", tc.name, tc.text, got, err, tc.want, tc.fault)
		}
	}
}

func FuzzParseQuantity(f *testing.F) {
	for _, seed := range []string{"1", "500m", "4 Gi", "9E", "-1", "1.5", "9223372036854775807"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"vcore", "memory"} {
			amount, err := ParseQuantity(name, text)
			if err != nil {
				continue
			}
			if again, err := ParseQuantity(name, resource.FormatAmount(name, amount)); err != nil || again != amount {
				t.Errorf("%s %q is %d, which reads back as %d, %v", name, text, amount, again, err)
			}
		}
	})
}
