import type { Histogram, Meter } from '@opentelemetry/api';
import type { Engine } from '@stepwell/engine';
import { addGauges } from './gauges.ts';

// Labels are names from files and fixed words, never an id, a key or a message. A name ends in its unit, so that it is the
// same whether Prometheus scrapes it or receives it over OTLP.

const WORK_SECONDS = [0.01, 0.05, 0.25, 1, 2.5, 5, 15, 60, 300, 1800, 7200, 86_400];
const CHECKPOINT_SECONDS = [0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10];

/** Counts what this process commits, so a sum over the fleet counts everything once. */
export function addMetrics(meter: Meter, engine: Engine, seesFleet: boolean): void {
  const timer = (name: string, description: string, explicitBucketBoundaries: number[]): Histogram =>
    meter.createHistogram(name, { description, unit: 's', advice: { explicitBucketBoundaries } });
  const runs = meter.createCounter('stepwell.runs', { description: 'Runs that ended' });
  const steps = meter.createCounter('stepwell.steps', { description: 'Steps with an effect that ended' });
  const retries = meter.createCounter('stepwell.retries', { description: 'Failed attempts that are tried again' });
  const recoveries = meter.createCounter('stepwell.recoveries', { description: 'Attempts cut off and run again' });
  const runTime = timer('stepwell.run.duration_seconds', 'From submitting a run to its end', WORK_SECONDS);
  const stepTime = timer('stepwell.step.duration_seconds', 'A step, with its waits and retries', WORK_SECONDS);
  const checkpointTime = timer('stepwell.checkpoint.duration_seconds', 'One checkpoint', CHECKPOINT_SECONDS);

  engine.observers.push({
    committed({ at, attempts, runs: ended }, tookMs) {
      const since = (start: Date | null): number => Math.max(at.getTime() - (start ?? at).getTime(), 0) / 1000;
      checkpointTime.record(tookMs / 1000);
      for (const { run, task, status, code } of attempts) {
        const where = { workflow: run.workflow, step: task.path ?? '' };
        if (status === 'retried') retries.add(1, where);
        else if (status === 'interrupted') recoveries.add(1, { workflow: run.workflow, cause: code });
        else {
          steps.add(1, { ...where, status });
          stepTime.record(since(task.created_at), where);
        }
      }
      for (const { run } of ended) {
        runs.add(1, { workflow: run.workflow, status: run.status });
        runTime.record(since(run.created_at), { workflow: run.workflow });
      }
    },
  });
  meter
    .createObservableGauge('stepwell.process.memory_bytes', { description: 'Resident memory', unit: 'By' })
    .addCallback((result) => result.observe(process.memoryUsage.rss()));
  meter
    .createObservableCounter('stepwell.checkpoint.errors', { description: 'Unlocked checkpoints that failed' })
    .addCallback((result) => result.observe(engine.checkpointer.unlockedErrors));
  if (seesFleet) addGauges(meter, engine);
}
