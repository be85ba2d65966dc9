// Package suggest finds the word that a typo was meant to be.
package suggest

import "strings"

// longestWord bounds the quadratic comparison.
const longestWord = 128

// Closest returns the candidate that word most likely misspells, or "" if none
// is near. Letter case is free; of equally near candidates the least wins, so
// their order does not matter.
func Closest(word string, candidates []string) string {
	if len(word) > longestWord {
		return ""
	}
	word = strings.ToLower(word)
	best, least := "", min((len(word)+2)/4, 3)
	for _, candidate := range candidates {
		if gap := len(candidate) - len(word); gap > least || -gap > least {
			continue
		}
		d := distance(word, strings.ToLower(candidate))
		if d < least || d == least && (best == "" || candidate < best) {
			best, least = candidate, d
		}
	}
	return best
}

// distance counts the insertions, deletions, substitutions and swaps of
// neighbours that turn a into b.
func distance(a, b string) int {
	n := len(b) + 1
	rows := make([]int, 3*n)
	older, old, row := rows[:n], rows[n:2*n], rows[2*n:]
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, old, row = old, row, older
		row[0] = i
		for j := 1; j < n; j++ {
			substitute := old[j-1]
			if a[i-1] != b[j-1] {
				substitute++
			}
			row[j] = min(substitute, old[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[n-1]
}
