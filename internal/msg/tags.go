package msg

import "strings"

// Tag returns the value of a tag whatever the letter case of its key, or "". The
// exact key wins, and then the least, so that map order never decides.
func (a *AddApp) Tag(key string) string {
	if value, ok := a.Tags[key]; ok {
		return value
	}
	var found, value string
	for k, v := range a.Tags {
		if strings.EqualFold(k, key) && (found == "" || k < found) {
			found, value = k, v
		}
	}
	return value
}
