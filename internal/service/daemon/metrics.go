package daemon

import (
	"errors"
	"math"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"lilygate/internal/model/report"
	"lilygate/internal/policy/queue"
	"lilygate/internal/show/overview"
	"lilygate/internal/state/store"
)

// metrics are served without a login, so none of them names a package.
type metrics struct {
	registry                   *prometheus.Registry
	reports, polls             *prometheus.CounterVec
	lastPoll                   *prometheus.GaugeVec
	faults, executions, losses prometheus.Counter
	seconds                    prometheus.Histogram
	held, lastGate, notices    prometheus.Gauge
}

func newMetrics(database *store.Store) *metrics {
	registry := prometheus.NewRegistry()
	process := collectors.NewProcessCollector(collectors.ProcessCollectorOpts{})
	registry.MustRegister(collectors.NewGoCollector(), process, queueCollector{database})
	with := promauto.With(prometheus.WrapRegistererWithPrefix("lilygate_", registry))
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return with.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	}
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "reports_open", Help: "Releases with a report that needs a decision."}, func() float64 {
		count, err := database.CountOpen()
		if err != nil {
			return math.NaN()
		}
		return float64(count)
	})
	m := &metrics{
		registry: registry,
		reports:  counter("reports_total", "Reports filed.", "verdict"),
		polls:    counter("polls_total", "Polls of a watch.", "watch", "result"),
		lastPoll: gauge("last_good_poll_timestamp_seconds", "When a watch was last polled successfully.", "watch"),
		faults:   counter("passing_faults_total", "Jobs postponed by a temporary error, such as a failing mirror or a full disk.").With(nil),
		losses:   counter("worker_losses_total", "Jobs for which a worker returned no usable result.").With(nil),
		held:     gauge("releases_held", "Releases that the gate holds.").With(nil),
		notices:  gauge("notices_pending", "Notices that are not delivered yet.").With(nil),
		lastGate: gauge("last_good_gate_timestamp_seconds",
			"When the gate files were last confirmed current.").With(nil),
		executions: counter("executions_total",
			"The fuzzer's executions of new versions, counted when a report is filed.").With(nil),
		seconds: with.NewHistogram(prometheus.HistogramOpts{
			Name: "campaign_seconds", Help: "Length of campaigns, builds included.",
			Buckets: prometheus.ExponentialBuckets(30, 2, 12),
		}),
	}
	// An alert on an increase needs the series to exist before the first one.
	for _, verdict := range report.Verdicts() {
		m.reports.WithLabelValues(string(verdict))
	}
	return m
}

func (m *metrics) countRunning(r *roster) {
	running := prometheus.GaugeOpts{Name: "lilygate_campaigns_running", Help: "Campaigns that are running."}
	m.registry.MustRegister(prometheus.NewGaugeFunc(running, func() float64 { return float64(len(r.activities())) }))
}

func (m *metrics) server() *http.Server {
	const timeout = 30 * time.Second
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4}))
	return &http.Server{Handler: mux, ReadTimeout: timeout, WriteTimeout: timeout}
}

func (m *metrics) polled(watch string, err error) {
	if err != nil {
		m.polls.WithLabelValues(watch, "failed").Inc()
		return
	}
	m.polls.WithLabelValues(watch, "ok").Inc()
	m.lastPoll.WithLabelValues(watch).SetToCurrentTime()
}

func (m *metrics) gated(held int, err error) {
	if err == nil {
		m.held.Set(float64(held))
		m.lastGate.SetToCurrentTime()
	}
}

func (m *metrics) concluded(r report.Report) {
	m.reports.WithLabelValues(string(r.Verdict)).Inc()
	m.executions.Add(float64(r.Execs()))
	m.seconds.Observe(r.Finished.Sub(r.Started).Seconds())
}

// queueCollector reads the queue's length and the migrations from the database at each scrape.
type queueCollector struct {
	database *store.Store
}

var (
	pendingJobs    = prometheus.NewDesc("lilygate_jobs_pending", "Jobs that wait or run.", []string{"priority"}, nil)
	pendingScreens = prometheus.NewDesc("lilygate_screens_pending", "Screens that wait or run.", nil, nil)
	queuePaused    = prometheus.NewDesc("lilygate_queue_paused", "Whether a person has paused the queue.", nil, nil)
	migrations     = prometheus.NewDesc("lilygate_migrations_total", "Releases that have reached a shipped suite.", []string{"examination"}, nil)
)

func (queueCollector) Describe(descriptions chan<- *prometheus.Desc) {
	for _, description := range []*prometheus.Desc{pendingJobs, pendingScreens, queuePaused, migrations} {
		descriptions <- description
	}
}

func (c queueCollector) Collect(values chan<- prometheus.Metric) {
	pending, pendingErr := c.database.Pending()
	screens, screensErr := c.database.PendingScreens()
	pause, pauseErr := c.database.Pause()
	migrated, migratedErr := c.database.Migrated()
	if err := errors.Join(pendingErr, screensErr, pauseErr, migratedErr); err != nil {
		values <- prometheus.NewInvalidMetric(pendingJobs, err)
		return
	}
	for _, priority := range queue.Priorities() {
		count := float64(pending[priority])
		values <- prometheus.MustNewConstMetric(pendingJobs, prometheus.GaugeValue, count, string(priority))
	}
	for examination, count := range migrated {
		values <- prometheus.MustNewConstMetric(migrations, prometheus.CounterValue, float64(count), string(examination))
	}
	paused := 0.0
	if pause != nil {
		paused = 1
	}
	values <- prometheus.MustNewConstMetric(pendingScreens, prometheus.GaugeValue, float64(screens))
	values <- prometheus.MustNewConstMetric(queuePaused, prometheus.GaugeValue, paused)
}

// poolCollector reads the state of the workers at each scrape.
type poolCollector struct {
	status func() (overview.Status, error)
}

var (
	brokerUp    = prometheus.NewDesc("lilygate_broker_up", "Whether the broker can be used.", nil, nil)
	workers     = prometheus.NewDesc("lilygate_workers", "Workers that have contacted the daemon recently.", []string{"state"}, nil)
	workerSlots = prometheus.NewDesc("lilygate_worker_slots", "Campaigns that the workers can run at once.", nil, nil)
	backlog     = prometheus.NewDesc("lilygate_jobs_backlog", "Jobs that no worker has taken.", nil, nil)
)

func (poolCollector) Describe(descriptions chan<- *prometheus.Desc) {
	for _, description := range []*prometheus.Desc{brokerUp, workers, workerSlots, backlog} {
		descriptions <- description
	}
}

func (c poolCollector) Collect(values chan<- prometheus.Metric) {
	status, err := c.status()
	if err != nil {
		return // The queue's collector tells of the error.
	}
	gauge := func(description *prometheus.Desc, value int, labels ...string) {
		values <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, float64(value), labels...)
	}
	up, slots := 1, 0
	counts := map[overview.WorkerState]int{overview.Ready: 0, overview.Resting: 0, overview.Draining: 0, overview.Refused: 0}
	if status.Pool.Fault != "" {
		up = 0
	}
	for _, w := range status.Pool.Workers {
		slots += w.Slots
		counts[w.State]++
	}
	for state, count := range counts {
		gauge(workers, count, string(state))
	}
	gauge(brokerUp, up)
	gauge(workerSlots, slots)
	gauge(backlog, status.Backlog())
}
