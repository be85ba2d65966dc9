package web

import (
	"net/http"
	"time"
)

const (
	writeTimeout = 30 * time.Second
	bodyTimeout  = 30 * time.Second
)

// writer gives each write a deadline of its own: a reply may take long, but a
// client that stops reading is dropped. Setting a deadline fails only where there
// is no connection to stall, so those errors are ignored.
type writer struct {
	http.ResponseWriter
	control *http.ResponseController
	timeout time.Duration
	// started is set once the status can no longer change.
	started bool
}

func newWriter(w http.ResponseWriter) *writer {
	return &writer{ResponseWriter: w, control: http.NewResponseController(w), timeout: writeTimeout}
}

func (w *writer) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *writer) Write(p []byte) (int, error) {
	w.started = true
	w.arm()
	defer w.disarm()
	return w.ResponseWriter.Write(p)
}

func (w *writer) flush() error {
	w.arm()
	defer w.disarm()
	return w.control.Flush()
}

// finish covers the last write, which net/http makes after the handler returns.
func (w *writer) finish() { w.arm() }

func (w *writer) arm()    { _ = w.control.SetWriteDeadline(time.Now().Add(w.timeout)) }
func (w *writer) disarm() { _ = w.control.SetWriteDeadline(time.Time{}) }
