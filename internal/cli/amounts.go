package cli

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/statement"
	"github.com/allot-scheduler/allot/internal/view"
)

const barWidth = 16

// parseAmounts reads arguments such as vcore=500m or memory=4Gi,pods=2. It returns nil for none.
func parseAmounts(args []string) (view.Amounts, error) {
	if len(args) == 0 {
		return nil, nil
	}
	amounts := view.Amounts{}
	for pair := range strings.SplitSeq(strings.Join(args, ","), ",") {
		name, quantity, found := strings.Cut(pair, "=")
		switch name = strings.TrimSpace(name); {
		case !found || name == "":
			return nil, fmt.Errorf("%q is not RESOURCE=QUANTITY, such as vcore=2 or memory=4Gi", pair)
		case amounts[name] > 0:
			return nil, fmt.Errorf("%s is given twice", name)
		case name == "cpu":
			return nil, fmt.Errorf("the scheduler calls CPU vcore: write vcore=%s", quantity)
		}
		amount, err := config.ParseQuantity(name, quantity)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		} else if amount == 0 {
			return nil, fmt.Errorf("%s: the quantity must be more than 0", name)
		}
		amounts[name] = amount
	}
	return amounts, nil
}

// resourceNames returns every name in the amounts: vcore, memory, then the rest by name.
func resourceNames(all ...view.Amounts) []string {
	union := view.Amounts{}
	for _, amounts := range all {
		maps.Copy(union, amounts)
	}
	return statement.Names(union)
}

// worthShowing returns the resources in use or limited. Every pod counts one of
// "pods", which says little unless it is limited.
func worthShowing(used []view.Amounts, limits ...view.Amounts) []string {
	limited := resourceNames(limits...)
	return slices.DeleteFunc(resourceNames(slices.Concat(used, limits)...), func(name string) bool {
		return name == "pods" && !slices.Contains(limited, name)
	})
}

// formatAmounts writes what parseAmounts reads.
func formatAmounts(amounts view.Amounts) string {
	var pairs []string
	for _, name := range resourceNames(amounts) {
		pairs = append(pairs, name+"="+quantity(amounts, name))
	}
	return cmp.Or(strings.Join(pairs, ","), "-")
}

// quantity is a dash for an absent amount, which in a limit differs from 0.
func quantity(amounts view.Amounts, name string) string {
	if amount, ok := amounts[name]; ok {
		return resource.FormatAmount(name, amount)
	}
	return "-"
}

func amountOf(amounts view.Amounts, name string) string {
	return resource.FormatAmount(name, amounts[name])
}

// optionalAmount is blank at 0, so that a table without any drops the column.
func optionalAmount(amounts view.Amounts, name string) string {
	if amounts[name] == 0 {
		return ""
	}
	return amountOf(amounts, name)
}

// bar is empty only at nothing, and full only at the limit.
func bar(used, limit int64) string {
	if limit <= 0 {
		return ""
	}
	share := float64(used) / float64(limit)
	filled := barWidth
	if used < limit {
		filled = min(int(math.Ceil(share*barWidth)), barWidth-1)
	}
	filled = max(filled, 0)
	return fmt.Sprintf("%s%s %3.0f%%", strings.Repeat("█", filled), strings.Repeat("░", barWidth-filled), math.Floor(100*share+1e-9))
}

// slots writes a count of running applications against its limit, of which 0 is none.
func slots(running int, most uint64) string {
	if most == 0 {
		return strconv.Itoa(running)
	}
	return fmt.Sprintf("%d/%d", running, most)
}

// marks lists the words that apply, in alphabetical order.
func marks(words map[string]bool) string {
	maps.DeleteFunc(words, func(_ string, applies bool) bool { return !applies })
	return strings.Join(slices.Sorted(maps.Keys(words)), ",")
}

// byResource lays out one object as a row for each resource: before and after
// stand on the first row only, around that resource's cells.
func byResource(before []string, names []string, cells func(name string) []string, after []string) [][]string {
	if len(names) == 0 {
		return [][]string{slices.Concat(before, make([]string, len(cells(""))), after)}
	}
	var rows [][]string
	for _, name := range names {
		rows = append(rows, slices.Concat(before, cells(name), after))
		before, after = make([]string, len(before)), make([]string, len(after))
	}
	return rows
}
