package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

type coreName string

const (
	allotCore coreName = "allot"
	peerCore  coreName = "peer"
)

var cores = []coreName{allotCore, peerCore}

type scenario struct {
	Name  string
	Steps []step
}

type step struct {
	Line     int
	Commands []command
	Want     map[coreName][]string
}

type command struct {
	Words []string
	// Body is the indented text below the command.
	Body string
}

func parseScenarios(text string) ([]*scenario, error) {
	var all []*scenario
	var current *step
	for i, line := range strings.Split(text, "\n") {
		words := strings.Fields(line)
		if len(words) == 0 || words[0][0] == '#' {
			continue
		}
		isOutcome := strings.HasSuffix(words[0], ">")
		switch {
		case words[0] == "==":
			all, current = append(all, &scenario{Name: strings.Join(words[1:], " ")}), nil
		case all == nil || current == nil && (isOutcome || line[0] == ' '):
			return nil, fmt.Errorf("line %d: %q follows no command", i+1, line)
		case line[0] == ' ':
			current.Commands[len(current.Commands)-1].Body += line + "\n"
		case isOutcome:
			if err := current.expect(coreName(strings.TrimSuffix(words[0], ">")), strings.Join(words[1:], " ")); err != nil {
				return nil, fmt.Errorf("line %d: %w", i+1, err)
			}
		case commands[words[0]] == nil:
			return nil, fmt.Errorf("line %d: %q is not a command", i+1, words[0])
		default:
			if current == nil || current.Want != nil {
				s := all[len(all)-1]
				s.Steps = append(s.Steps, step{Line: i + 1})
				current = &s.Steps[len(s.Steps)-1]
			}
			current.Commands = append(current.Commands, command{Words: words})
		}
	}
	return all, nil
}

func (s *step) expect(only coreName, outcome string) error {
	if only != "" && !slices.Contains(cores, only) {
		return fmt.Errorf("%q is not a core", only)
	}
	if s.Want == nil {
		s.Want = map[coreName][]string{}
	}
	for _, name := range cores {
		if outcome != "nothing" && cmp.Or(only, name) == name {
			s.Want[name] = append(s.Want[name], outcome)
		}
	}
	return nil
}

// canonical keeps only the order that the protocol promises.
func canonical(outcome []string) string {
	sortKey := func(line string) string {
		switch words := strings.Fields(line); words[0] {
		case "new":
			return "new"
		case "state":
			return "state " + words[1]
		}
		return line
	}
	sorted := slices.Clone(outcome)
	slices.SortStableFunc(sorted, func(a, b string) int { return cmp.Compare(sortKey(a), sortKey(b)) })
	return cmp.Or(strings.Join(sorted, "\n\t"), "nothing")
}
