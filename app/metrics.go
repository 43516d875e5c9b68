package app

import (
	"context"
	"net/http"
	"time"

	"planlane/app/queue"
	"planlane/internal/release"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// metrics name no account or repository, so their number does not grow with use.
type metrics struct {
	registry                 *prometheus.Registry
	tasks                    *prometheus.CounterVec
	webhooks, requests       *prometheus.HistogramVec
	taskSeconds, waitSeconds *prometheus.HistogramVec
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	factory.NewGauge(prometheus.GaugeOpts{
		Name: "planlane_build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"version": release.Version()},
	}).Set(1)
	seconds := func(name, help, label string) *prometheus.HistogramVec {
		buckets := []float64{0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 600}
		return factory.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, []string{label})
	}
	return &metrics{
		registry:    registry,
		webhooks:    seconds("planlane_webhook_seconds", "Time to answer a webhook, by the answer.", "code"),
		requests:    seconds("planlane_github_request_seconds", "Time that GitHub took to answer, by the answer.", "code"),
		taskSeconds: seconds("planlane_task_seconds", "Time that a task ran.", "task"),
		waitSeconds: seconds("planlane_task_wait_seconds", "Time from a task's wake-up to its start.", "task"),
		tasks:       factory.NewCounterVec(prometheus.CounterOpts{Name: "planlane_tasks_total", Help: "Tasks that ended."}, []string{"task", "outcome"}),
	}
}

// Metrics serves the App's metrics to Prometheus.
func (a *App) Metrics() http.Handler {
	return promhttp.HandlerFor(a.metrics.registry, promhttp.HandlerOpts{DisableCompression: true})
}

func (m *metrics) countWebhooks(next http.HandlerFunc) http.Handler {
	return promhttp.InstrumentHandlerDuration(m.webhooks, next)
}

func (m *metrics) countRequests(next http.RoundTripper) http.RoundTripper {
	return promhttp.InstrumentRoundTripperDuration(m.requests, next)
}

func (m *metrics) observeTask(k kind, end outcome, waited, took time.Duration) {
	m.tasks.WithLabelValues(string(k), string(end)).Inc()
	m.waitSeconds.WithLabelValues(string(k)).Observe(waited.Seconds())
	m.taskSeconds.WithLabelValues(string(k)).Observe(took.Seconds())
}

var (
	databaseUp = prometheus.NewDesc("planlane_database_up", "1 if the database answered this scrape.", nil, nil)
	queued     = prometheus.NewDesc("planlane_queue_tasks", "Tasks in the queue, over all replicas.", []string{"state"}, nil)
	paused     = prometheus.NewDesc("planlane_paused_installations", "Installations that wait for a rate limit to end.", nil, nil)
)

// queueCollector counts the queue at each scrape.
type queueCollector struct{ queue *queue.Queue }

func (queueCollector) Describe(out chan<- *prometheus.Desc) {
	out <- databaseUp
	out <- queued
	out <- paused
}

func (c queueCollector) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	stats, err := c.queue.Stats(ctx)
	if err != nil {
		gauge(databaseUp, 0)
		return
	}
	gauge(databaseUp, 1)
	gauge(queued, stats.Waiting, "waiting")
	gauge(queued, stats.Admitted, "admitted")
	gauge(queued, stats.Later, "later")
	gauge(paused, stats.PausedTenants)
}
