package inspect

import (
	"context"
	"errors"
	"testing"

	"github.com/allot-scheduler/allot/internal/msg"
)

// keeper knows one completed application, and holds back a pod of that one and of another.
type keeper struct{ Reader }

func (keeper) Apps(_ context.Context, _ string, query AppQuery, each func(*App) error) error {
	if len(query.IDs) == 1 && query.IDs[0] == "ended" {
		return each(&App{ID: "ended", State: msg.Completed})
	}
	return nil
}

func (keeper) Why(context.Context, string, string, string) (msg.Reason, bool, error) {
	return msg.Reason{}, false, nil
}

func (keeper) FindPod(_ context.Context, _, name string) (app, key string, found bool, err error) {
	return name, "uid", name != "absent", nil
}

func (keeper) HeldBack(_ context.Context, _, key string) (string, error) {
	return map[string]string{"uid": "its bind was refused"}[key], nil
}

func TestAPodThatIsHeldBackWinsOverWhatTheEngineKnows(t *testing.T) {
	for _, pod := range []string{"ended", "unknown"} {
		id, key, findErr := FindPod(t.Context(), keeper{}, "default", "lab", pod)
		app, reason, err := Explain(t.Context(), keeper{}, "default", id, key)
		if errors.Join(findErr, err) != nil || reason.Blocker != HeldBack || reason.Text != "its bind was refused" || (app != nil) != (pod == "ended") {
			t.Errorf("%s: %+v, %+v, %v, %v", pod, app, reason, findErr, err)
		}
	}
	if _, reason, err := Explain(t.Context(), keeper{}, "default", "ended", ""); err != nil || reason.Blocker != msg.NothingPending {
		t.Errorf("with nothing held back: %+v, %v", reason, err)
	}
	if _, _, err := FindPod(t.Context(), keeper{}, "default", "lab", "absent"); !errors.Is(err, msg.ErrNotFound) {
		t.Errorf("an unknown pod gave %v", err)
	}
}
