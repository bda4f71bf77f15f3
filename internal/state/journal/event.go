package journal

import "github.com/rs/zerolog"

// Event is a kind of message. Its id never changes, and systemd/lilygate.catalog explains it.
type Event struct {
	ID    string
	Level zerolog.Level
}

// The events.
var (
	Started        = Event{"dcb10e7bbce1413d9a4cc50bd30e85d2", zerolog.InfoLevel}
	Stopped        = Event{"21eabce332c14c1f8b1ad75139417e52", zerolog.InfoLevel}
	Reloaded       = Event{"477b053e327d47a3b64f5457e15bb567", zerolog.InfoLevel}
	ReloadRefused  = Event{"7c59a6f632fb40cf8a19ccdfdfa7d7e0", zerolog.ErrorLevel}
	PollFailed     = Event{"bcb43e7977d0489ab228a2cc5d2b583d", zerolog.ErrorLevel}
	UnknownSource  = Event{"d90b3c57e8a14b62917f4ac0e6b2358d", zerolog.WarnLevel}
	Queued         = Event{"c04b35c6c4b74547974d10d51e5e988b", zerolog.InfoLevel}
	Withdrawn      = Event{"9b7d1a9f2fc24156b4db89b815808b5f", zerolog.InfoLevel}
	Began          = Event{"c69f8dd1bcb94069a0423a5ebc4911c0", zerolog.InfoLevel}
	Step           = Event{"26df7713bc3c403087540581bb011029", zerolog.InfoLevel}
	Postponed      = Event{"5d8d5124703341ea9bf4ccb06ad31903", zerolog.WarnLevel}
	Concluded      = Event{"cea7b9d4e09640a38c17832426107702", zerolog.InfoLevel}
	Commanded      = Event{"126bfec5ed424ca2899aa5622816eaba", zerolog.InfoLevel}
	Decided        = Event{"1456c68601444e30ace43cd979db1570", zerolog.InfoLevel}
	Overdue        = Event{"878264bc0e2549b69bd3972a86d88fba", zerolog.WarnLevel}
	Escaped        = Event{"3b1f6e0c9d5a4e27b8c4a71d2f90e653", zerolog.ErrorLevel}
	VerdictRefused = Event{"7e2a90c4d15b4f38a6c3b09e58d1f7a2", zerolog.WarnLevel}
	Notified       = Event{"126d694147ea4ca3b006187683f4c4cd", zerolog.InfoLevel}
	Access         = Event{"379e490ff53a4ced84426f8531f0920f", zerolog.InfoLevel}
	Grown          = Event{"f42b8b5528ab4e2da79e18ae34b57d2d", zerolog.InfoLevel}
	Collected      = Event{"1041826ab7d54fdb8cbfb0101fb0b171", zerolog.InfoLevel}
	Stalled        = Event{"d4c24fdebe054ae5acb94491dd47ba16", zerolog.ErrorLevel}
	Pooled         = Event{"5f0c6b1e9a7d4c2fb3e8d41a6c90f275", zerolog.InfoLevel}
	PoolFault      = Event{"a83d27c4e61b49f0925c7be0d3f1486a", zerolog.WarnLevel}
	Fault          = Event{"962604f4bf31436e944080d086a578c8", zerolog.ErrorLevel}
)

// In starts a message of this kind.
func (e Event) In(log zerolog.Logger) *zerolog.Event {
	return log.WithLevel(e.Level).Str(messageID, e.ID)
}
