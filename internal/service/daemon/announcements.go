package daemon

import (
	"sync"

	"lilygate/internal/debian/source"
	"lilygate/internal/policy/queue"
	"lilygate/internal/service/control"
)

// maxAnnounced bounds the urgent uploads that are remembered until they arrive.
const maxAnnounced = 10_000

// announcements remembers the urgent uploads that are not in the indexes yet. They are kept in memory alone:
// after a restart, the next poll finds an upload all the same.
type announcements struct {
	mu sync.Mutex
	// urgent holds a version for each source.
	urgent map[string]string
}

func (a *announcements) add(upload control.Upload) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if upload.Urgent && len(a.urgent) < maxAnnounced {
		a.urgent[upload.Source] = upload.Version
	}
}

// apply gives jobs the urgency with which their uploads were announced.
func (a *announcements) apply(entries []queue.Entry) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for i := range entries {
		e := &entries[i]
		if version, announced := a.urgent[e.Source()]; announced && source.Compare(version, e.New.Package.Version) == 0 {
			e.Priority, e.UrgentUpload = queue.Urgent, true
			if !e.IsScreen() {
				delete(a.urgent, e.Source())
			}
		}
	}
}
