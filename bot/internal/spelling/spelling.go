// Package spelling finds what a mistyped name was meant to be.
package spelling

import "strings"

// Nearest returns the candidate most like the word, and whether it is close
// enough to be a slip.
func Nearest(word string, candidates []string) (best string, similar bool) {
	word = strings.ToLower(word)
	least := -1
	for _, candidate := range candidates {
		cost := Distance(word, strings.ToLower(candidate))
		if min(len(word), len(candidate)) >= 3 && (strings.Contains(candidate, word) || strings.Contains(word, candidate)) {
			cost = min(cost, 2)
		}
		if least < 0 || cost < least {
			best, least = candidate, cost
		}
	}
	return best, least >= 0 && least <= max(2, len(word)/3)
}

// Distance counts the insertions, deletions and replacements between two words.
func Distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
