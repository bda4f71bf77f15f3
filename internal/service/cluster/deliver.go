package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"lilygate/internal/campaign"
	"lilygate/internal/model/report"
	"lilygate/internal/state/journal"
)

// run performs the job, and sends its result for as long as the job is the worker's.
func (a *Assignment) run() {
	defer a.forget(nil)
	m := a.member
	result, err := m.Perform(a.working, a)
	// A step that waited for a file may have timed out, which is not the package's fault.
	if a.cutOff.Load() && result.Report.Verdict == report.Inconclusive && result.Passing == nil {
		result.Passing = errors.New("the broker or the daemon was out of reach while the campaign needed a file")
	}
	if a.held.Err() != nil {
		journal.Withdrawn.In(m.Log()).Msgf("dropped a campaign: %s", words(context.Cause(a.held).Error()))
		return
	}
	if err != nil && a.working.Err() == nil {
		m.Rest(err)
	}
	for {
		sendErr := a.send(a.held, result, err)
		if sendErr == nil {
			_ = a.ticket.Ack() // Or else the daemon removes it.
			return
		}
		if a.held.Err() == nil {
			m.complain(fmt.Errorf("send a result: %w", sendErr))
		}
		if !sleep(a.held, m.beatEvery()) {
			return
		}
	}
}

// Rest keeps a worker that has a fault of its own from failing one job after another.
func (m *Member) Rest(cause error) {
	const leases = 2
	rest := leases * time.Duration(m.lease.Load())
	journal.PoolFault.In(m.Log()).Msgf("%s; taking no job for %s", words(cause.Error()), rest)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.restUntil = time.Now().Add(rest)
}

func (a *Assignment) send(ctx context.Context, result campaign.Result, fault error) (err error) {
	r := receipt{Token: a.token, Key: a.key}
	switch {
	case fault == nil:
		err = a.pack(ctx, result, &r)
	case a.working.Err() != nil:
		r.GivenBack = true
	default:
		r.Fault = words(fault.Error())
	}
	if isRefusal(err) {
		r, err = receipt{Token: a.token, Key: a.key, Fault: "the broker's object store: " + words(err.Error())}, nil
	}
	if err == nil {
		_, err = a.js.PublishMsg(ctx, a.message(resultsPrefix+string(a.worker), r))
	}
	return err
}

// pack puts a result in the object store. It leaves out the corpora or logs that would have the verdict refused.
func (a *Assignment) pack(ctx context.Context, result campaign.Result, r *receipt) (err error) {
	y := yield{Recipe: result.Recipe, Old: result.Old, New: result.New, Indexes: result.Indexes, Referred: result.Referred, BreaksUser: result.BreaksUser, Excused: result.Excused}
	if result.Passing != nil {
		y.Passing = result.Passing.Error()
	}
	text, err := json.Marshal(y)
	if tooLarge := yieldBounds.check(text); tooLarge != nil {
		y.Old, y.New = nil, nil
		result.Report.Notes = append(slices.Clip(result.Report.Notes), report.Note{Kind: report.SetAside, Text: fmt.Sprintf("The corpus was not kept: %s.", tooLarge)})
		text, err = json.Marshal(y)
	}
	if err == nil {
		r.Yield, err = a.putText(ctx, text)
	}
	if err != nil || result.Report.ID == "" {
		return err
	}
	if text, err = json.Marshal(result.Report); err == nil {
		r.Report, err = a.putText(ctx, text)
	}
	room := int64(maxFilesSize)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(result.Report.Files()))) {
		if info, missing := os.Stat(a.member.Blobs.Path(name)); err == nil && missing == nil && info.Size() <= min(room, maxFileSize) && len(r.Files) < maxFiles {
			file := parcel{SHA256: name, Size: info.Size()}
			r.Files, room, err = append(r.Files, file), room-file.Size, a.putFile(ctx, a.member.Blobs, file)
		}
	}
	return err
}
