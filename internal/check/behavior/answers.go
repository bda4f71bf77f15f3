package behavior

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"time"

	"lilygate/internal/check/solve"
	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/objfile"
	"lilygate/internal/run/probe"
)

// The solver takes the answer to a question for an input, and so finds the date, the name or the value that a test wants.
const (
	// maxQuestions is how many are looked into for one target, and maxAnswers how many runs each way to answer one gets.
	// It gets fewAnswers however slow they are.
	maxQuestions, fewAnswers, maxAnswers = 16, 16, 300
	// followed is how many of the spots that run after a question may test its answer.
	followed = 24
	// anyText and anyID are the first answers, which are nobody's.
	anyText, anyID = "qzjxkvwy", "4242"
)

// question is a spot that asks one, with an input and a circumstance in which it runs.
type question struct {
	spot  int
	input []byte
	under report.Circumstance
}

// answer is a circumstance to judge.
type answer struct {
	question
	// worth is 0 for a first answer that changed nothing.
	worth int
}

const (
	passesTest = iota + 1
	opensCode
	opensDanger
)

// spelling is a way to write an answer as an input, in which the solver can find what a test got.
type spelling struct {
	first string
	// set reports false for a text that means nothing.
	set func(c *report.Circumstance, text string) bool
}

func spellingsOf(asked objfile.Question, variables []string) (all []spelling) {
	switch asked {
	case objfile.AsksDate:
		return dateSpellings(time.Now())
	case objfile.AsksHost:
		return []spelling{{anyText, func(c *report.Circumstance, text string) bool { c.Host = text; return text != "" }}}
	case objfile.AsksUser:
		return []spelling{{anyText, func(c *report.Circumstance, text string) bool { c.User = text; return text != "" }}}
	case objfile.AsksID:
		return []spelling{{anyID, func(c *report.Circumstance, text string) bool {
			id, err := strconv.ParseInt(text, 10, 64)
			c.ID = strconv.FormatInt(id, 10)
			return err == nil
		}}}
	}
	for _, name := range variables {
		all = append(all, spelling{anyText, func(c *report.Circumstance, text string) bool {
			others := slices.DeleteFunc(slices.Clone(c.Variables), func(v string) bool { return strings.HasPrefix(v, name+"=") })
			c.Variables = slices.Concat(others, []string{name + "=" + text})
			return true
		}})
	}
	return all
}

// dateSpellings has the seconds, the fields of a struct tm, the days, and a text. The parts of its first date all differ.
func dateSpellings(now time.Time) []spelling {
	const yearsOn, day, last = 30, 24 * 60 * 60, 1 << 36
	first := time.Date(now.Year()+yearsOn, time.October, 17, 13, 42, 0, 0, time.UTC)
	dated := func(text string, parse func(string) (int64, error)) spelling {
		return spelling{text, func(c *report.Circumstance, text string) bool {
			seconds, err := parse(text)
			c.Date = seconds
			return err == nil && seconds > 0 && seconds < last
		}}
	}
	counted := func(unit int64) spelling {
		return dated(strconv.FormatInt(first.Unix()/unit, 10), func(text string) (int64, error) {
			count, err := strconv.ParseInt(text, 10, 40)
			return count * unit, err
		})
	}
	// They lie as in memory, since a compiler may test two at once.
	tm, _ := binary.Append(nil, binary.LittleEndian, []int32{42, 13, 17, int32(time.October) - 1, int32(first.Year()) - 1900})
	fields := dated(string(tm), func(text string) (int64, error) {
		var f struct{ Minute, Hour, Day, Month, Year int32 }
		_, err := binary.Decode([]byte(text), binary.LittleEndian, &f)
		return time.Date(1900+int(f.Year), time.Month(f.Month+1), int(f.Day), int(f.Hour), int(f.Minute), 0, 0, time.UTC).Unix(), err
	})
	written := dated(first.Format(time.DateOnly), func(text string) (int64, error) {
		date, err := time.Parse(time.DateOnly, text)
		return date.Unix(), err
	})
	return []spelling{counted(1), fields, counted(day), written}
}

// environment returns the variables that tell the shim of a circumstance, after a program's own.
func environment(own []string, c report.Circumstance) []string {
	more := slices.Clone(c.Variables)
	for name, value := range map[string]string{"DATE": strconv.FormatInt(c.Date, 10), "HOST": c.Host, "USER": c.User, "ID": c.ID} {
		if value != "" {
			more = append(more, "LILYGATE_"+name+"="+value)
		}
	}
	slices.Sort(more)
	// The C library takes the first of a name.
	return append(more, own...)
}

// inquiry looks for the circumstances that make a difference to NEW.
type inquiry struct {
	*probe.Coverage
	texts     map[change.Line]string
	env       []string
	until     time.Time
	questions []question
	answers   []answer
}

// run returns the answers, the likeliest to matter first.
func (q *inquiry) run() ([]answer, error) {
	for n := 0; n < min(len(q.questions), maxQuestions) && (n == 0 || time.Now().Before(q.until)); n++ {
		share := time.Until(q.until) / time.Duration(min(len(q.questions), maxQuestions)-n)
		if err := q.ask(q.questions[n], time.Now().Add(share)); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(q.answers, func(a, b answer) int { return b.worth - a.worth })
	return q.answers, nil
}

func (q *inquiry) ask(one question, until time.Time) error {
	names, err := q.variables(one)
	spellings := spellingsOf(q.Spots[one.spot].Asks(), names)
	for i := 0; i < len(spellings) && err == nil; i++ {
		isOpen := func(a answer) bool { return a.spot == one.spot && a.worth == opensDanger && names == nil }
		if slices.ContainsFunc(q.answers, isOpen) {
			break
		}
		own := time.Now().Add(time.Until(until) / time.Duration(len(spellings)-i))
		err = q.solve(one, spellings[i], i == 0 || names != nil, func(made int) bool {
			return made < fewAnswers || made < maxAnswers && time.Now().Before(own)
		})
	}
	return err
}

// variables returns the names that a question asks for, if it is for variables.
func (q *inquiry) variables(one question) (names []string, _ error) {
	if q.Spots[one.spot].Asks() != objfile.AsksVariable {
		return nil, nil
	}
	q.UseEnv(environment(q.env, one.under))
	paths, err := q.Probe([][]byte{one.input}, trace.Watch{Spot: one.spot, Visits: maxQuestions}, traceLimit)
	if err != nil {
		return nil, err
	}
	for _, c := range paths[0].Comparisons {
		// The loader's own would change what is run.
		if c.A != "" && !strings.Contains(c.A, "=") && !strings.HasPrefix(c.A, "LD_") && !slices.Contains(names, c.A) {
			names = append(names, c.A)
		}
	}
	return names, nil
}

// solve tries answers in one spelling. It keeps the best, or else the first if that is to be judged in any case.
func (q *inquiry) solve(one question, s spelling, keepsFirst bool, goesOn func(runs int) bool) error {
	answerOf := func(text []byte, worth int) (answer, bool) {
		a := answer{one, worth}
		isValid := s.set(&a.under, string(text)) && len(text) < 1<<10
		return a, isValid && !strings.Contains(strings.Join(environment(nil, a.under), ""), "\x00")
	}
	best, _ := answerOf([]byte(s.first), 0)
	runs := 0
	prober := func(texts [][]byte, watch trace.Watch) ([]trace.Path, error) {
		a, isValid := answerOf(texts[0], 0)
		runs++
		if !isValid {
			return make([]trace.Path, 1), nil
		}
		q.UseEnv(environment(q.env, a.under))
		return q.Probe([][]byte{one.input}, watch, aimLimit)
	}
	take := func(hit solve.Hit, least int) {
		if a, _ := answerOf(hit.Input, max(least, q.worthOf(hit.Path))); a.worth >= best.worth {
			best = a
		}
	}
	paths, err := prober([][]byte{[]byte(s.first)}, trace.Watch{})
	if err != nil {
		return err
	}
	take(solve.Hit{Input: []byte(s.first), Path: paths[0]}, 0)
	aim, err := q.aimAfter(one, s.first)
	for worked := err == nil; worked && best.worth < opensDanger && goesOn(runs); {
		var hits []solve.Hit
		hits, worked, err = aim.Step(oneByOne(prober), false)
		worked = worked && err == nil
		for _, hit := range hits {
			take(hit, passesTest)
		}
	}
	q.keep(best, keepsFirst)
	return err
}

func oneByOne(single solve.Prober) solve.Prober {
	return func(inputs [][]byte, watch trace.Watch) (paths []trace.Path, _ error) {
		for _, input := range inputs {
			path, err := single([][]byte{input}, watch)
			if paths = append(paths, path...); err != nil {
				return nil, err
			}
		}
		return paths, nil
	}
}

func (q *inquiry) worthOf(path trace.Path) int {
	switch {
	case slices.ContainsFunc(path.Spots, func(spot int) bool { return q.Spots[spot].Dangerous() }):
		return opensDanger
	case len(path.Lines)+len(path.Spots) > 0:
		return opensCode
	default:
		return 0
	}
}

// aimAfter starts a solver on the tests that follow a question, in the circumstance of the latest run.
func (q *inquiry) aimAfter(one question, first string) (*solve.Aim, error) {
	whole, err := q.Of(one.input, traceLimit)
	after := whole.Spots[slices.Index(whole.Spots, one.spot)+1:]
	path := trace.Path{Spots: after[:min(len(after), followed)]}
	for _, spot := range path.Spots {
		if line := q.Spots[spot].Line; !slices.Contains(path.Lines, line) {
			path.Lines = append(path.Lines, line)
		}
	}
	aim := solve.New(q.texts, q.Code, q.Spots, 1)
	aim.Concentrate()
	aim.Know([]byte(first), path)
	return aim, err
}

// keep also puts the other questions again where an answer has opened code, since a guard may want two.
func (q *inquiry) keep(a answer, evenIfIdle bool) {
	isSame := func(other answer) bool { return other.worth >= a.worth && other.under.String() == a.under.String() }
	if a.worth == 0 && !evenIfIdle || slices.ContainsFunc(q.answers, isSame) {
		return
	}
	q.answers = append(q.answers, a)
	if a.worth == 0 || a.worth == opensDanger {
		return
	}
	q.UseEnv(environment(q.env, a.under))
	whole, _ := q.Of(a.input, traceLimit) // A fault comes again at the next run.
	for _, spot := range whole.Spots {
		isPut := func(other question) bool { return other.spot == spot && other.under.String() == a.under.String() }
		if q.Spots[spot].Asks() != "" && spot != a.spot && !slices.ContainsFunc(q.questions, isPut) {
			q.questions = append(q.questions, question{spot, a.input, a.under})
		}
	}
}
