package admission

import (
	"encoding/json"
	"fmt"
	"slices"

	authv1 "k8s.io/api/authentication/v1"
)

const userAnnotation = "yunikorn.apache.org/user.info"

// identity is the value of userAnnotation.
type identity struct {
	User   string   `json:"user"`
	Groups []string `json:"groups,omitempty"`
}

func annotationFor(requester authv1.UserInfo) string {
	text, _ := json.Marshal(identity{requester.Username, requester.Groups}) // strings always marshal
	return string(text)
}

// checkClaim returns an error unless the requester may write this annotation. An ordinary
// user may write only what the webhook would: leaving out a group would escape its limit.
func (r *rules) checkClaim(annotation string, requester authv1.UserInfo) error {
	var claimed identity
	if err := json.Unmarshal([]byte(annotation), &claimed); err != nil {
		return fmt.Errorf(`the annotation %s is not JSON like {"user": "alice", "groups": ["lab"]}: %w`, userAnnotation, err)
	}
	if claimed.User == "" {
		return fmt.Errorf("the annotation %s names no user", userAnnotation)
	}
	trusted := r.trustControllers && r.controllers.match(requester.Username) ||
		r.externalUsers.match(requester.Username) || slices.ContainsFunc(requester.Groups, r.externalGroups.match)
	if trusted || claimed.User == requester.Username && slices.Equal(claimed.Groups, requester.Groups) {
		return nil
	}
	return fmt.Errorf("%q may not choose the annotation %s; leave it out, and it is set from your identity", requester.Username, userAnnotation)
}
