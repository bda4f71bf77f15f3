// Package notify owns the sending of notices to the team, by mail and webhook.
//
// A notice is stored in the transaction that gives rise to it, and stays until
// every channel has taken it. Only a crash between a send and its record can
// repeat one, and then under the same id.
package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"lilygate/internal/digest"
	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/review"
	"lilygate/internal/state/config"
	"lilygate/internal/state/store"
)

const (
	// window is the time over which a channel's messages are capped.
	window = time.Hour
	// sendTimeout bounds one message, which a stop of the daemon lets finish.
	sendTimeout = time.Minute
	// maxBundle is the most notices in one message.
	maxBundle = 1000
)

// channel is a way to the team.
type channel struct {
	name    string
	perHour int
	send    func(context.Context, message) error
}

func (ch channel) sendInTime(ctx context.Context, m message) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sendTimeout)
	defer cancel()
	err := ch.send(ctx, m)
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("sending took more than the limit of %s: %w", sendTimeout, err)
	}
	return err
}

// message is one notice or, at the cap, many.
type message struct {
	notices []review.Notice
	// site is the root of the review pages, if they are served.
	site string
	// flags lead a command to the daemon's state.
	flags []string
}

func (m message) id() digest.Digest {
	ids := make([]string, len(m.notices))
	for i, n := range m.notices {
		ids[i] = string(n.ID)
	}
	return digest.Key(ids...)
}

func (m message) link(n review.Notice) string {
	switch {
	case m.site == "":
		return ""
	case n.Report == "":
		return m.site + "/packages/" + n.Source
	default:
		return m.site + "/reports/" + n.Report
	}
}

// Courier empties an outbox. One goroutine may use it at a time.
type Courier struct {
	Store *store.Store
	// Sent is told of each notice that a channel has taken.
	Sent func(channel string, notice review.Notice)
	// pauses do not outlast the process: whoever restarts it may have mended the fault.
	pauses map[string]pause
}

type pause struct {
	failures int
	until    time.Time
}

// Round is what came of a delivery.
type Round struct {
	// Left counts the notices that some channel has yet to take.
	Left int
	// Next is when a pause or a cap ends, or zero.
	Next time.Time
}

// Deliver sends what is due. site is the root of the review pages, or "".
func (c *Courier) Deliver(ctx context.Context, settings *config.Config, site string, now time.Time) (round Round, err error) {
	letters, err := c.Store.Outbox()
	if err != nil || len(letters) == 0 {
		return round, err
	}
	var channels []channel
	if m := settings.Mail; m != nil {
		channels = append(channels, channel{"mail", m.MaxPerHour, mailer{m}.send})
	}
	if w := settings.Webhook; w != nil {
		channels = append(channels, channel{"webhook", w.MaxPerHour, hook{w}.send})
	}
	if c.pauses == nil {
		c.pauses = map[string]pause{}
	}
	for _, ch := range channels {
		p := c.pauses[ch.name]
		if !now.Before(p.until) {
			until, cause := c.serve(ctx, ch, message{site: site, flags: settings.Flags()}, slices.Clone(letters), now)
			if cause == nil {
				p, round.Next = pause{}, gate.Earlier(round.Next, until)
			} else {
				p = pause{p.failures + 1, now.Add(settings.Retry.After(p.failures + 1))}
				err = errors.Join(err, fmt.Errorf("%s: %w; trying again in %s", ch.name, cause, p.until.Sub(now)))
			}
		}
		c.pauses[ch.name], round.Next = p, gate.Earlier(round.Next, p.until)
	}
	return round, errors.Join(err, c.Store.SweepOutbox(func(l review.Letter) bool {
		owed := slices.ContainsFunc(channels, func(ch channel) bool { return !slices.Contains(l.Sent, ch.name) })
		if owed {
			round.Left++
		}
		return !owed
	}))
}

// serve gives a channel its letters. If the cap leaves some, it returns when that eases.
func (c *Courier) serve(ctx context.Context, ch channel, blank message, letters []review.Letter, now time.Time) (until time.Time, err error) {
	times, err := c.Store.SentSince(ch.name, now.Add(-window))
	if err != nil {
		return until, err
	}
	letters = slices.DeleteFunc(letters, func(l review.Letter) bool { return slices.Contains(l.Sent, ch.name) })
	// A letter that the other end will never take must not stand in the way of the rest.
	slices.SortFunc(letters, func(a, b review.Letter) int {
		return cmp.Or(a.Failures[ch.name]-b.Failures[ch.name], rank(a)-rank(b), a.At.Compare(b.At), cmp.Compare(a.ID, b.ID))
	})
	for len(letters) > 0 && ctx.Err() == nil {
		// Overdue releases and outages get half of the cap, and leave the rest for findings.
		if 2*len(times) >= ch.perHour && slices.ContainsFunc(letters, comesInCrowds) {
			letters, until = slices.DeleteFunc(letters, comesInCrowds), times[0].Add(window+time.Second)
			continue
		}
		count := bundle(letters, ch.perHour-len(times))
		if count == 0 {
			return times[0].Add(window + time.Second), nil
		}
		m := blank
		for _, l := range letters[:count] {
			m.notices = append(m.notices, l.Notice)
		}
		if err := ch.sendInTime(ctx, m); err != nil {
			return until, errors.Join(err, c.Store.MarkFailed(ch.name, letters[:count]))
		}
		times = append(times, now)
		if err := c.Store.MarkSent(ch.name, letters[:count], times); err != nil {
			return until, err
		}
		for _, n := range m.notices {
			c.Sent(ch.name, n)
		}
		letters = letters[count:]
	}
	return until, nil
}

func rank(l review.Letter) int {
	return slices.Index([]review.Event{review.Escaped, review.Found, review.Regressed, review.Failed, review.Outage, review.Overdue}, l.Event)
}

func comesInCrowds(l review.Letter) bool {
	return l.Event == review.Overdue || l.Event == review.Outage
}

// bundle returns how many letters go in the next message, given how many messages
// the cap still allows. The last of those takes all, and those that come in crowds go together.
func bundle(letters []review.Letter, allowed int) int {
	if allowed < 1 {
		return 0
	}
	count := len(letters)
	if other := slices.IndexFunc(letters, func(l review.Letter) bool { return !comesInCrowds(l) }); allowed > 1 && other >= 0 {
		count = max(1, other)
	}
	return min(count, maxBundle)
}
