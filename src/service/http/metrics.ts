/** Prometheus metrics. No label names a tenant: any key may read them, and tenants are unbounded. */
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import type { RunFacts } from '../log.js';

export class Metrics {
  readonly registry = new Registry();
  readonly #requests = new Counter({
    name: 'glovebox_http_requests_total',
    help: 'Requests, by route and HTTP status.',
    labelNames: ['route', 'code'],
    registers: [this.registry],
  });
  readonly #runs = new Counter({
    name: 'glovebox_runs_total',
    help: 'Runs, by language and status.',
    labelNames: ['lang', 'status'],
    registers: [this.registry],
  });
  readonly #duration = new Histogram({
    name: 'glovebox_run_duration_seconds',
    help: 'Wall time of runs, not counting the queue.',
    labelNames: ['lang'],
    buckets: [0.0005, 0.002, 0.01, 0.05, 0.25, 1, 3, 10, 30],
    registers: [this.registry],
  });

  constructor(inFlight: () => number) {
    collectDefaultMetrics({ register: this.registry });
    new Gauge({
      name: 'glovebox_http_requests_in_flight',
      help: 'Requests that are being read, queued, run or answered.',
      registers: [this.registry],
      collect() {
        this.set(inFlight());
      },
    });
  }

  request(route: string, code: number): void {
    this.#requests.inc({ route, code });
  }

  run({ lang, status, durationMs }: Pick<RunFacts, 'lang' | 'status' | 'durationMs'>): void {
    this.#runs.inc({ lang, status });
    if (status !== 'busy') this.#duration.observe({ lang }, durationMs / 1000);
  }
}
