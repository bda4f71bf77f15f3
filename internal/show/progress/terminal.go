package progress

import (
	"fmt"
	"io"
	"sync"
	"time"

	"lilygate/internal/check"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
)

const (
	barWidth = 22
	// barSteps is the length of a fuzzer's bar, whatever its duration.
	barSteps = 1000
)

// Terminal shows a line for each running step, with a bar for the fuzzer.
type Terminal struct {
	lines *mpb.Progress

	mu     sync.Mutex
	bar    *mpb.Bar
	latest check.Progress
}

// NewTerminal returns a watcher that draws on w until it is closed.
func NewTerminal(w io.Writer) *Terminal {
	return &Terminal{lines: mpb.New(mpb.WithOutput(w), mpb.WithAutoRefresh())}
}

// Begin shows a step until it ends, and then leaves a line with its time.
func (t *Terminal) Begin(stage check.Stage, step string) func() {
	began := time.Now()
	label := fmt.Sprintf("%-8s %s", stage, step)
	clock := decor.Any(func(decor.Statistics) string { return " " + time.Since(began).Round(time.Second).String() })
	lines := []*mpb.Bar{t.lines.New(0, mpb.SpinnerStyle().PositionLeft(), mpb.BarWidth(1),
		mpb.AppendDecorators(decor.Name(label), clock))}
	if stage == check.Fuzzing || stage == check.Baselining {
		lines = append(lines, t.newBar())
	}
	return func() {
		for _, line := range lines {
			line.Abort(true)
		}
		fmt.Fprintf(t.lines, "   %s (%s)\n", label, time.Since(began).Round(time.Second))
	}
}

func (t *Terminal) newBar() *mpb.Bar {
	bar := t.lines.New(barSteps, mpb.BarStyle(), mpb.BarWidth(barWidth),
		mpb.PrependDecorators(decor.Name("  ")),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string {
			t.mu.Lock()
			defer t.mu.Unlock()
			return Figures(t.latest)
		})))
	t.mu.Lock()
	defer t.mu.Unlock()
	t.bar, t.latest = bar, check.Progress{}
	return bar
}

// Progress moves the fuzzer's bar.
func (t *Terminal) Progress(p check.Progress) {
	t.mu.Lock()
	bar := t.bar
	t.latest = p
	t.mu.Unlock()
	// A full bar would end itself, and the step is not over until the last input is judged.
	bar.SetCurrent(min(barSteps-1, int64(barSteps*p.Elapsed.Seconds()/p.Duration.Seconds())))
}

// Close draws the last frame. Every step must have ended.
func (t *Terminal) Close() {
	t.lines.Wait()
}
