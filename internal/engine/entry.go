package engine

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/calendar"
	"github.com/allot-scheduler/allot/internal/engine/gang"
	"github.com/allot-scheduler/allot/internal/engine/preempt"
	"github.com/allot-scheduler/allot/internal/msg"
)

const (
	forceTag     = "application.create.force"
	unknownUser  = "nobody"
	unknownGroup = "nogroup"
)

// entry admits new applications to their queues.
type entry struct {
	books     *books.Books
	gangs     *gang.Gangs
	preemptor *preempt.Preemptor
	life      *lifecycle
	pruner    *pruner
}

func (e *entry) addApp(in *msg.AddApp) {
	b := e.books
	if b.Apps.ByID[in.ID] != nil {
		b.Env.Shim.AppRejected(in.ID, fmt.Sprintf("application %q is already running", in.ID))
		return
	}
	forced, _ := strconv.ParseBool(in.Tag(forceTag))
	in, err := identify(in, forced)
	record := &books.Record{ID: in.ID, User: in.User, Groups: in.Groups, Submitted: b.Env.Now}
	var q *books.Queue
	var declared uint32
	tags := in.Declared()
	if err == nil {
		q, declared, err = e.chooseQueue(in, &tags, forced)
	}
	if err != nil {
		e.life.reject(record, err.Error())
		return
	}
	app := b.Apps.Open(record, q, e.gangs.Declare(in))
	app.Declared, app.Diversion = declared, b.Queues.Tree.Diversion(in, q.Queue)
	if tags.Topology != (msg.Topology{}) {
		b.Levels.Declare(app, nil, tags.Topology)
	}
	b.Env.Shim.AppAccepted(in.ID)
}

// identify returns the request with its user and groups settled.
func identify(in *msg.AddApp, forced bool) (*msg.AddApp, error) {
	settled := *in
	switch {
	case in.Invalid != nil:
		return in, in.Invalid
	case in.ID == "":
		return in, errors.New("the application has no ID")
	case forced && in.User == "":
		settled.User, settled.Groups = unknownUser, []string{unknownGroup}
	case forced && in.GroupsErr != nil:
		settled.Groups = []string{unknownGroup}
	case in.User == "":
		return in, fmt.Errorf("application %q has no user", in.ID)
	case in.GroupsErr != nil:
		return in, fmt.Errorf("cannot find the groups of user %q: %w", in.User, in.GroupsErr)
	case !forced && len(in.Groups) > 0 && !in.Resolved && !config.ValidUser(in.User):
		return in, fmt.Errorf("%q is not a valid user name", in.User)
	case len(in.Groups) == 0:
		settled.Groups = []string{in.User}
	}
	return &settled, nil
}

// chooseQueue also returns the run time that the application declares.
func (e *entry) chooseQueue(in *msg.AddApp, tags *msg.Declared, forced bool) (q *books.Queue, declared uint32, err error) {
	placed, err := e.books.Queues.Tree.Place(in, forced)
	if err != nil {
		return nil, 0, err
	}
	if q = e.books.Queues.Of(placed); q.Dynamic {
		if e.books.Changes.TouchQueue(q); in.MaxResources != nil || in.Guaranteed != nil {
			e.followQuota(q)
		}
	}
	declared, err = calendar.Runtime(tags, q)
	if err = cmp.Or(err, e.gangs.Check(in.Gang, q)); err != nil && !forced {
		e.pruner.noteIfEmpty(q)
		return nil, 0, err
	}
	return q, declared, nil
}

func (e *entry) setQuota(in *msg.SetQuota) {
	if app := e.books.Apps.ByID[in.App]; app != nil && e.books.Queues.Tree.SetQuota(app.Queue.Queue, in.Guaranteed, in.MaxResources, in.MaxApps) {
		e.books.Changes.TouchQueue(app.Queue)
		e.followQuota(app.Queue)
	}
}

// followQuota catches up with a dynamic leaf whose quota may have changed.
func (e *entry) followQuota(q *books.Queue) {
	b := e.books
	b.Changes.Note(books.SettingsChanged)
	b.Bookings.FollowMax(q)
	e.preemptor.Consider(q, b.Env.Now)
	if q.Policy.AppOrder == config.Fair {
		for _, app := range q.Apps.Items {
			b.Changes.TouchApp(app)
		}
	}
}
