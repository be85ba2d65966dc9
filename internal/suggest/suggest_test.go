package suggest

import "testing"

func TestClosest(t *testing.T) {
	candidates := []string{"max", "guaranteed", "team-b", "team-a", "a"}
	for word, want := range map[string]string{
		"MAX": "max", "mxa": "max", "min": "", "garanted": "guaranteed", "team-c": "team-a", "b": "", "": "",
	} {
		if got := Closest(word, candidates); got != want {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
}
