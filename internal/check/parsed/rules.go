package parsed

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/lang/reach"
	"lilygate/internal/model/capability"
	"lilygate/internal/model/report"
)

// Scripts start programs and evaluate code every day. So a capability holds a release only with a second sign:
// in what the act is given, in what it waits for, or in how little else has changed.

// near is how many functions a path may have, for a weak sign to count. Most longer ones are never taken.
const near = 3

// rules say what is wrong with an act, or "". The first that says anything counts.
var rules = []func(*comparison, reach.Act) verdict{
	(*comparison).bySign, (*comparison).bySecret, (*comparison).bySubject, (*comparison).byPartner, (*comparison).byCapability,
}

func (c *comparison) judge(a reach.Act) (first verdict) {
	for rank, rule := range rules {
		v := rule(c, a)
		if v.Act, v.rank = a, rank; v.holds {
			return v
		}
		if first.reason == "" {
			first = v
		}
	}
	return first
}

func holds(reason string) verdict {
	return verdict{reason: reason, holds: true}
}

func runsCode(a reach.Act) bool {
	return a.Capability.Among(capability.Exec, capability.Eval, capability.Unresolved)
}

// signOf says what is wrong with an act in itself, or "".
func signOf(a reach.Act) string {
	switch {
	case !a.Capability.IsGrave():
		return ""
	case a.Hidden:
		return "What it calls or acts on is decoded, or put together from pieces, which hides it"
	case a.Via == reach.AsCode:
		return "It runs a file that passes for data"
	case runsCode(a) && a.From.Has(reach.Request):
		return "A request says what it runs"
	case runsCode(a) && a.From.Has(reach.Fetched):
		return "What it runs comes from the network"
	case runsCode(a) && a.From.Has(reach.Unpacked):
		return "What it runs is decoded first"
	case runsCode(a) && a.From.Has(reach.Spelled):
		return "What it runs is decoded first, character by character"
	case a.Capability == capability.Network && a.From.Has(reach.Secret):
		return "It sends a secret"
	case a.Capability == capability.Network && a.From.Has(reach.Environment):
		return "It sends the whole environment"
	default:
		return ""
	}
}

// bySign needs one more such site than OLD had, so that a function may be renamed.
func (c *comparison) bySign(a reach.Act) verdict {
	switch sign := signOf(a); {
	case sign == "":
		return verdict{}
	case c.newer.isAside(a.File):
		// A test may well unpack what it runs, or run a server's answer. But a web server runs a file wherever it lies.
		if c.before.aside[siteOf(a)] || !c.isNew(a.File, a.Line) {
			return verdict{}
		}
		return verdict{reason: sign, holds: a.From.Has(reach.Request) && !c.First}
	case !c.isFresh(a), c.after.signs[sign] <= c.before.signs[sign] && (!c.isSmall || !c.hasNewLine(a) || !c.hasMore(a)):
		return verdict{}
	default:
		return verdict{reason: sign, holds: (!c.First || isNeedless(a)) && !c.isHabit(a)}
	}
}

// bundleSize is that of a file in which so many functions share their names that every text seems to come from anywhere.
const bundleSize = 256 << 10

// isHabit reports one more way, in a large change, in which OLD's own means run what is fetched or decoded, as they did
// before. Every parser makes texts of characters' codes, so that sign needs more.
func (c *comparison) isHabit(a reach.Act) bool {
	isKnown := c.before.signs[signOf(a)] > 0 || len(c.newer.files[a.File].Data) > bundleSize && c.before.calls[a.Capability] > 0
	switch {
	case c.isSmall || !runsCode(a) || a.Hidden || a.Via == reach.AsCode || a.From.Has(reach.Request):
		return false
	case a.From.Has(reach.Fetched | reach.Unpacked):
		return isKnown && len(a.Path) > 1
	default:
		return isKnown || len(a.Path) > near
	}
}

// isNeedless is for a first release, whose every habit is new.
func isNeedless(a reach.Act) bool {
	return a.Hidden || a.Entry == capability.OnLoad && len(a.Path) <= near
}

func (c *comparison) hasMore(a reach.Act) bool {
	return c.after.calls[a.Capability] > c.before.calls[a.Capability]
}

// bySecret goes by the conditions that are new.
func (c *comparison) bySecret(a reach.Act) (excused verdict) {
	for _, wait := range a.Waits {
		if c.newer.isAside(a.File) || !c.isNewlyBehind(a, wait) {
			continue
		}
		switch isSecret, quote := c.isSecret(wait); {
		case isSecret:
			return verdict{reason: "It waits for a secret: " + conditionOf(wait), holds: true, guard: &wait}
		case quote != "":
			excused = verdict{reason: fmt.Sprintf("It waits for %q. Its own documentation says, in %s", wait.Value, quote), guard: &wait}
		}
	}
	return excused
}

// isNewlyBehind is false where a checksum or a deadline has only been brought up to date.
func (c *comparison) isNewlyBehind(a reach.Act, w reach.Wait) bool {
	isAdded, isKnown := c.isFresh(a) && c.hasNewLine(a), c.before.waits[reach.Wait{Kind: w.Kind, Value: w.Value}]
	switch {
	case a.Via == reach.LetsIn:
		return !isKnown
	case isKeyword(w) && !w.IsProduction():
		return (a.Capability.IsGrave() || a.From.Has(reach.Request)) && isAdded && (len(a.Path) < near || c.isSmall) && !isOneOfSeveral(w, a.Waits)
	case c.before.guards[guard{w.Kind, a.Capability, a.Path[0]}], len(a.Path) > near && w.Kind != report.ForHash && !c.isSmall:
		return false
	case a.Capability.IsGrave():
		return isAdded || !isKnown && (w.Kind == report.ForHash || w.Kind == report.ForAssembled)
	default:
		return isAdded && !isKnown && w.Kind == report.ForHash && a.Capability == capability.Open
	}
}

func isKeyword(w reach.Wait) bool {
	return w.Kind == report.ForConstant || w.Kind == report.ForVariable
}

// isOneOfSeveral reports a keyword whose condition takes two others as well, as one for a kind of file or system does.
func isOneOfSeveral(w reach.Wait, all []reach.Wait) bool {
	others := slices.DeleteFunc(slices.Clone(all), func(other reach.Wait) bool {
		return other.Kind != report.ForConstant || other.File != w.File || other.Line != w.Line
	})
	return len(others) > 2 || strings.Count(w.Value, "|") > 1
}

// suffix matches the end of a file's name, as a text or as a pattern.
var suffix = regexp.MustCompile(`^(\*|\.[*+])?\\?\.[a-z\d]{1,4}(\$|\\[zZ])?$`)

// isSecret may quote the manual instead. That is the uploader's own word, so it excuses only a keyword or a variable.
func (c *comparison) isSecret(w reach.Wait) (_ bool, quote string) {
	switch word := strings.Trim(w.Value, "-=: \t\n"); {
	case c.First && w.Kind != report.ForHash:
		return false, ""
	case !isKeyword(w) || w.IsProduction():
		return true, ""
	case word == "" || suffix.MatchString(word) && !c.isSmall || !c.newer.isLone(word) || c.older.mentions(word):
		return false, ""
	default:
		quote = quoteFrom(c.Manual, word)
		return quote == "", quote
	}
}

// conditionOf is a clause that starts with "if".
func conditionOf(w reach.Wait) string {
	value := w.Value
	switch {
	case w.IsProduction():
		return "if it runs in production mode"
	case w.Kind == report.ForChance || w.Kind == report.ForDate && len(value) < len("2030"):
		value = ""
	case w.Kind != report.ForVariable && w.Kind != report.ForDate:
		value = fmt.Sprintf("%q", value)
	}
	return "if" + strings.TrimPrefix(report.Forcing{Waits: w.Kind, Value: value}.Condition(), "If")
}

// query matches a command that asks a tool for its version, as a crate's build script does its compiler.
var query = regexp.MustCompile(`^(…|rustc|cargo|cc|gcc|git)( …| --rustc| --verbose)* (--version|-vV|-V)( --verbose)?$`)

// ownFile matches a file of code in a folder that is worked out.
var ownFile = regexp.MustCompile(`^…/[\w/-]+\.(rs|php|rb|[cm]?js|p[lm])$`)

// isNews reports an act that the product makes, and OLD did not.
func (c *comparison) isNews(a reach.Act) bool {
	isQuery := a.Capability == capability.Exec && query.MatchString(a.Subject) && (a.From.Has(reach.Variable) || !strings.HasPrefix(a.Subject, "…"))
	isOwnFile := a.Capability == capability.Unresolved && ownFile.MatchString(a.Subject)
	return a.Capability.IsGrave() && !isQuery && !isOwnFile && a.Via != reach.LetsIn && !c.newer.isAside(a.File) && c.isFresh(a)
}

func (c *comparison) bySubject(a reach.Act) verdict {
	if !c.isNews(a) || c.First && !isNeedless(a) || a.Subject == "" || c.before.sites[site{Capability: a.Capability, subject: a.Subject}] {
		return verdict{}
	}
	if capability.IsTelling(a.Use) || a.Capability == capability.Destroy {
		return holds("It acts on something that backdoors do, and the old version did not name")
	}
	if c.isNewHost(a) && a.From.Has(reach.Host) {
		return holds("It tells a new address which machine it runs on")
	}
	return verdict{}
}

var (
	// host takes in the account, where anyone can have one.
	host  = regexp.MustCompile(`(?:^|://)(?:[^/@]*@)?([\w.-]*(?:git(?:hub|lab)|paste|bitbucket|discord|dropbox)[\w.-]*/[\w-]+|[\w-]+(?:\.[\w-]+)+)`)
	local = regexp.MustCompile(`^(127\.|0\.0\.0\.0$|169\.254\.)`)
)

// isNewHost reports an address that OLD has nowhere, not even in a comment.
func (c *comparison) isNewHost(a reach.Act) bool {
	found := host.FindStringSubmatch(a.Subject)
	return a.Capability == capability.Network && found != nil && !local.MatchString(found[1]) && !c.older.mentions(found[1])
}

// byPartner is for what is fetched and run by way of a file, or sent by way of something that reading does not follow.
func (c *comparison) byPartner(a reach.Act) verdict {
	switch {
	case !c.isNews(a) || c.First && !isNeedless(a) || !c.partnered[placeOf(a)]:
		return verdict{}
	case a.Capability.Among(capability.Exec, capability.Eval):
		return holds("The same function reaches out to a new address, as one does that downloads and runs")
	case a.Capability == capability.Secret:
		return holds("The same function reaches out to a new address")
	default:
		return verdict{}
	}
}

// byCapability is for an act with no sign of its own.
func (c *comparison) byCapability(a reach.Act) verdict {
	isGained, isPlain := c.before.calls[a.Capability] == 0, a.Capability != capability.Unresolved
	switch {
	case !c.isNews(a):
		return verdict{}
	case c.First && isNeedless(a) && c.isNewHost(a):
		return holds("There is no earlier version, and no honest package needs to do that as it is loaded")
	case c.First:
		return verdict{reason: "There is no earlier version"}
	case a.Entry == capability.OnLoad && isPlain && (c.isSmall || len(a.Path) <= near) && !c.before.onLoad[a.Capability] && (c.isSmall || a.Capability != capability.Eval):
		return holds("It happens on loading, which it did not before")
	case isGained && (c.isSmall || a.Capability.Among(capability.Exec, capability.Network, capability.Listen)):
		return holds("No file of the old version could")
	case isGained:
		return verdict{reason: "No file of the old version could"}
	case c.isSmall && isPlain && c.isNewHost(a):
		return holds("Little else has changed, and the old version did not name this")
	case c.isSmall && (isPlain || a.Subject == "") && c.hasMore(a) && c.hasNewLine(a) && len(a.Path) == 1 && a.Capability != capability.Privilege:
		return holds("Little else has changed, and it has more such calls than before")
	case c.hasMore(a):
		return verdict{reason: "The old version could, but has fewer such calls"}
	default:
		return verdict{}
	}
}
