package cluster

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"lilygate/internal/campaign"
	"lilygate/internal/digest"
	"lilygate/internal/model/corpus"
	"lilygate/internal/model/job"
	"lilygate/internal/model/report"
)

// admit turns what a worker sent into a result. A worker can lie about its own
// campaign. It must not be able to touch another release, report or file.
func admit(terms Terms, worker string, r report.Report, y yield, files []parcel) (campaign.Result, error) {
	j := terms.Job
	err := errors.Join(checkDigests(r), checkDigests(y), checkCorpora(y.Old), checkCorpora(y.New))
	if !terms.Grow && err == nil {
		err = errors.Join(checkSubject(r, j.Pair), checkVerdict(r))
	}
	named := r.Files()
	switch {
	case err != nil:
		return campaign.Result{}, err
	case !terms.Grow && (r.Depth == report.Screen) != j.Screen:
		return campaign.Result{}, errors.New("its report is of another depth than the job's")
	case slices.ContainsFunc(files, func(file parcel) bool { return !slices.Contains(named, file.SHA256) }):
		return campaign.Result{}, errors.New("it has a file that its report does not name")
	case len(y.Referred) > maxLeads:
		return campaign.Result{}, fmt.Errorf("it refers more than the limit of %d inputs", maxLeads)
	case len(y.Referred) > 0 && (!j.Refers || j.Old == nil):
		return campaign.Result{}, errors.New("it refers inputs that it was not asked to")
	case terms.Grow && y.Passing != "":
		return campaign.Result{Passing: errors.New(words(y.Passing))}, nil
	case terms.Grow:
		return campaign.Result{Old: y.Old}, nil
	}
	// The id and the time of filing are the daemon's to give.
	own := report.New(r.Source, r.New)
	r.ID, r.Worker, r.Started, r.Finished = own.ID, worker, own.Started.Add(-max(0, r.Finished.Sub(r.Started)).Truncate(time.Millisecond)), own.Started
	result := campaign.Result{Report: r, Recipe: j.Recipe, Old: y.Old, New: y.New, Indexes: y.Indexes, Referred: y.Referred}
	result.BreaksUser, result.Excused = y.BreaksUser, y.Excused
	if result.Recipe == nil {
		result.Recipe = y.Recipe
	}
	if j.Through != nil {
		result.New = nil
	}
	if y.Passing != "" {
		result.Passing = fmt.Errorf("on %s: %s", worker, words(y.Passing))
	}
	return result, nil
}

func checkSubject(r report.Report, p job.Pair) error {
	is := func(described *report.Release, release *job.Release) bool {
		if described == nil || release == nil {
			return described == nil && release == nil
		}
		return described.Digest == release.Package.Digest() && described.Version == release.Package.Version
	}
	through := r.Through == nil && p.Through == nil ||
		r.Through != nil && p.Through != nil && *r.Through == report.User{Source: p.Through.Package.Name, Version: p.Through.Package.Version}
	if r.Source != p.New.Package.Name || !is(&r.New, &p.New) || !is(r.Old, p.Old) || !through {
		return errors.New("its report is of other releases than the job's")
	}
	return nil
}

func checkVerdict(r report.Report) error {
	switch {
	case r.Schema != report.Schema || !slices.Contains(report.Verdicts(), r.Verdict):
		return fmt.Errorf("its report has the schema %d and the verdict %.20q", r.Schema, r.Verdict)
	case r.Ledger == nil || r.Examined == nil || *r.Examined != r.Ledger.Examined() || r.Verdict != report.Decide(r.Grounds()):
		return fmt.Errorf("the verdict %s does not follow from its report", r.Verdict)
	case r.Execs() < 0:
		return errors.New("its report counts fewer executions than none")
	case slices.ContainsFunc(r.Findings, func(f report.Finding) bool { return f.InputSHA256 != "" && f.InputSHA256 != digest.Of(f.Input) }):
		return errors.New("the input of a finding does not match its checksum")
	}
	return nil
}

func checkCorpora(set corpus.Set) error {
	const maxName = 255
	if len(set) > maxTargets {
		return fmt.Errorf("it has more than the limit of %d corpora", maxTargets)
	}
	for target, c := range set {
		if target == "" || len(target) > maxName || slices.ContainsFunc(c.Entries, func(e corpus.Entry) bool { return len(e.Input) > corpus.MaxInputSize }) {
			return fmt.Errorf("the corpus %.80q has a bad name, or an input past the limit", target)
		}
	}
	return nil
}

// checkDigests looks at every digest in a value, since any of them may become a path.
func checkDigests(value any) error {
	return walkDigests(reflect.ValueOf(value))
}

func walkDigests(v reflect.Value) (err error) {
	switch v.Kind() {
	case reflect.String:
		if text := v.String(); v.Type() == reflect.TypeFor[digest.Digest]() && text != "" {
			return digest.Digest(text).Check()
		}
	case reflect.Pointer:
		return walkDigests(v.Elem())
	case reflect.Struct:
		for i := 0; i < v.NumField() && err == nil; i++ {
			if v.Type().Field(i).IsExported() {
				err = walkDigests(v.Field(i))
			}
		}
	case reflect.Slice:
		for i := 0; i < v.Len() && err == nil && v.Type().Elem().Kind() != reflect.Uint8; i++ {
			err = walkDigests(v.Index(i))
		}
	case reflect.Map:
		for entry := v.MapRange(); err == nil && entry.Next(); {
			err = walkDigests(entry.Value())
		}
	}
	return err
}
