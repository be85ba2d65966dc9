package cli

import (
	"maps"
	"testing"
)

func FuzzParseAmounts(f *testing.F) {
	f.Add("vcore=500m, memory=4Gi,nvidia.com/gpu=2")
	f.Add("cpu=1,=,a=0")
	f.Fuzz(func(t *testing.T, text string) {
		amounts, err := parseAmounts([]string{text})
		if err != nil {
			return
		}
		if again, err := parseAmounts([]string{formatAmounts(amounts)}); err != nil || !maps.Equal(again, amounts) {
			t.Errorf("%v came back as %v, %v", amounts, again, err)
		}
	})
}
