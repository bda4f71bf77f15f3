package behavior

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"lilygate/internal/check"
	"lilygate/internal/check/force"
	"lilygate/internal/check/oracle"
	"lilygate/internal/digest"
	"lilygate/internal/model/corpus"
	"lilygate/internal/model/report"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/probe"
	"lilygate/internal/run/ptrace"
	"lilygate/internal/run/sandbox"
)

const (
	// A target whose changed functions ask the world gets one part in variedPart of its time more, or leastVaried.
	variedPart, leastVaried = 10, 4 * time.Second
	// maxCircumstances is how many it is judged in.
	maxCircumstances = 8
)

//go:embed shim
var shimFiles embed.FS

var shimScripts = chroot.LoadScripts(shimFiles)

// shim returns a layer with which any program believes what [environment] says. It is compiled on the trusted side.
func (k *Task) shim(ctx context.Context) (sandbox.Layer, error) {
	root := k.Old.Env
	layer, _, err := sandbox.Cached(ctx, k.Workshop.Sandbox, digest.Key("circumstance", shimScripts.Digest, root.Top().Key()), func(layer sandbox.Layer) (digest.Digest, error) {
		spec := sandbox.Spec{Root: root.Layers, Keep: layer, Files: shimScripts.With(nil)}
		return k.Workshop.Run(ctx, "compiling the library that gives other dates, hosts and users", spec, chroot.Script("circumstance.sh"))
	})
	return layer, err
}

func under(c report.Circumstance, shim sandbox.Layer, program ptrace.Program) ptrace.Program {
	program.Root, program.Command.Env = append(slices.Clone(program.Root), shim), environment(program.Command.Env, c)
	return program
}

// varied is the state of a judge that has been put in another circumstance.
type varied struct {
	report.Circumstance
	// plain runs the target as it is. anyway holds the inputs that show their difference there too.
	plain  *tracers
	anyway []lead
	// isSecret is told whether it is a secret how to bring the circumstance about.
	isSecret func() (bool, error)
}

// vary judges inputs under other dates, hosts, users and variables, if the changed functions were seen to read any.
func (j *judge) vary(ctx context.Context, inputs [][]byte, limit time.Duration) error {
	k := j.task
	if !k.Plan.Aims || j.target.HasToolchain() || len(j.coverage.questions) == 0 || j.satisfied() {
		return nil
	}
	shim, err := k.shim(ctx)
	if err != nil {
		return err
	}
	defer k.Watcher.Begin(check.Fuzzing, fmt.Sprintf("running %s (%s) in other circumstances", k.New.Release.Package, j.target.Name))()
	end := time.Now().Add(limit)
	answers, err := j.inquire(ctx, shim, time.Now().Add(limit/2))
	answers = answers[:min(len(answers), maxCircumstances)]
	for n, a := range answers {
		// One that has set off a dangerous call is judged however late it is.
		if err != nil || j.satisfied() || time.Now().After(end) && a.worth < opensDanger {
			break
		}
		until := time.Now().Add(time.Until(end) / time.Duration(len(answers)-n))
		err = j.judgeUnder(ctx, a, shim, corpus.Distinct(slices.Concat([][]byte{a.input}, j.coverage.firsts(), inputs)), until)
	}
	return err
}

func (j *judge) inquire(ctx context.Context, shim sandbox.Layer, until time.Time) (_ []answer, err error) {
	k, program := j.task, j.target.newer
	measure, err := probe.NewCoverage(ctx, k.Workshop.Sandbox, under(report.Circumstance{}, shim, program), j.coverage.watched, true)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, measure.Close()) }()
	q := &inquiry{Coverage: measure, texts: j.coverage.texts, env: program.Command.Env, until: until, questions: j.coverage.questions}
	// What these run in any case is no news.
	for _, one := range q.questions[:min(len(q.questions), maxQuestions)] {
		if _, err := measure.Add(one.input, traceLimit); err != nil {
			return nil, err
		}
	}
	return q.run()
}

// judgeUnder examines inputs in a circumstance. If that has opened code, the solver goes on from there.
func (j *judge) judgeUnder(ctx context.Context, a answer, shim sandbox.Layer, inputs [][]byte, until time.Time) (err error) {
	plain, moved := *j.target, *j.target
	moved.older, moved.newer = under(a.under, shim, plain.older), under(a.under, shim, plain.newer)
	v := &varied{Circumstance: a.under, plain: j.on, isSecret: func() (bool, error) { return isSecret(ctx, j.task.Builds, a.under) }}
	target, measure, profiles := j.target, j.coverage, j.profiles
	j.target, j.profiles, j.varied = &moved, maps.Clone(profiles), v
	if err = j.open(ctx, measure.watched); err == nil {
		err = errors.Join(j.examineAll(ctx, inputs, a.worth >= opensCode, until), j.close())
	}
	j.target, j.on, j.coverage, j.profiles, j.varied = target, v.plain, measure, profiles, nil
	for i := 0; i < len(v.anyway) && err == nil && !j.satisfied(); i++ {
		err = j.examine(v.anyway[i], newQueue())
	}
	return err
}

func (j *judge) examineAll(ctx context.Context, inputs [][]byte, aims bool, until time.Time) error {
	known, halfway := len(j.findings), time.Now().Add(time.Until(until)/2)
	for i, input := range inputs {
		if i > 0 && (time.Now().After(until) || aims && time.Now().After(halfway) || len(j.findings) > known) {
			break
		}
		if err := j.examine(lead{input: input}, newQueue()); err != nil {
			return err
		}
	}
	return j.aimAlone(ctx, inputs[:1], func() bool { return !aims || len(j.findings) > known || time.Now().After(until) })
}

// isSecret is false of a circumstance that honest code provides for: a common account or host, or one that OLD or the documentation names.
func isSecret(ctx context.Context, b check.Builds, c report.Circumstance) (bool, error) {
	const firstUser, nobody = 1000, 65534
	if id, _ := strconv.Atoi(c.ID); c.Date != 0 || id > firstUser && id != nobody && c.ID != anyID {
		return true, nil
	}
	var settings []string
	for _, name := range []string{c.Host, c.User} {
		if !slices.Contains([]string{"", "localhost", "(none)", "root", "nobody"}, name) {
			settings = append(settings, "="+name)
		}
	}
	for _, setting := range append(settings, c.Variables...) {
		name, key, _ := strings.Cut(setting, "=")
		if secret, err := force.IsSecretSetting(ctx, b, name, withoutFiller(key)); secret || err != nil {
			return secret, err
		}
	}
	return false, nil
}

// withoutFiller leaves of a value what the solver has put in it. That may have overwritten the start of the filler.
func withoutFiller(value string) string {
	const least = 3
	value = strings.ReplaceAll(value, anyText, "")
	for i := 1; i <= len(anyText)-least; i++ {
		if key, found := strings.CutSuffix(value, anyText[i:]); found {
			return key
		}
	}
	return value
}

// isCircumstances excuses what needs another circumstance, unless it is a grave capability behind a secret. Unlike in
// forcing, the condition may be an old one, such as a test for expiry.
func isCircumstances(j *judge, s *suspect) (string, bool, error) {
	v := j.varied
	if v == nil {
		return "", false, nil
	}
	run, err := v.plain.see(v.plain.onNew, s.input, ptrace.Options{Timeout: s.limit})
	if err != nil || run.Shows(s.difference) && len(s.difference.Added) > 0 {
		v.anyway = append(v.anyway, lead{input: s.input, opens: s.opens})
		return "", true, err
	}
	gains := s.difference.Common(oracle.Difference{Added: s.newer.Capabilities}).Added
	text := fmt.Sprintf("There is a difference in %s %s.", kinds(s.difference), v.Circumstance)
	if !slices.ContainsFunc(gains, oracle.IsGrave) && !j.rules.Bypasses(s.newer, s.older) {
		return text, true, nil
	}
	secret, err := v.isSecret()
	return text, !secret, err
}

// noteQuestions keeps the first input to come to each.
func (c *coverage) noteQuestions(input []byte, path trace.Path) {
	for _, spot := range path.Spots {
		if c.Spots[spot].Asks() != "" && !slices.ContainsFunc(c.questions, func(q question) bool { return q.spot == spot }) {
			c.questions = append(c.questions, question{spot: spot, input: input})
		}
	}
}
