package config

import "strings"

const longestQueueName = 64

// QueueNameRule says what ValidQueueName accepts, for messages.
const QueueNameRule = "1 to 64 letters, digits or _:#/@-"

// ValidQueueName reports whether name may be one level of a queue path.
func ValidQueueName(name string) bool {
	return name != "" && len(name) <= longestQueueName && madeOf(name, ":#/@-")
}

// ValidUser reports whether name may be a user's. A final $ marks a machine account.
func ValidUser(name string) bool { return identifier(strings.TrimSuffix(name, "$"), ":#/.@-") }

func validGroup(name string) bool { return identifier(name, ":.-") }

// ACLs take fewer names than limits and filters do.
func validACLUser(name string) bool  { return identifier(strings.TrimSuffix(name, "$"), ".@-") }
func validACLGroup(name string) bool { return identifier(name, "-") }

func identifier(name, punctuation string) bool {
	return name != "" && isLetter(name[0]) && madeOf(name, punctuation)
}

func madeOf(name, punctuation string) bool {
	for i := range len(name) {
		if b := name[i]; !isLetter(b) && !isDigit(b) && strings.IndexByte(punctuation, b) < 0 {
			return false
		}
	}
	return true
}

func isLetter(b byte) bool { return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || b == '_' }
func isDigit(b byte) bool  { return '0' <= b && b <= '9' }
