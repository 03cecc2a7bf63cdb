export { Admission } from './admission/admission.ts';
export { lineageOf } from './admission/lineage.ts';
export {
  checkOptions,
  type RunOptions,
  type StartOptions,
  shownInputs,
} from './admission/new-run.ts';
export { inspectRateLimits } from './admission/rate-limits.ts';
export { checkRunId, isRunId, submitRuns } from './admission/submit.ts';
export { spanIds, type Trace, traceOf } from './admission/trace.ts';
export { Batcher } from './batcher.ts';
export type { DecisionContext } from './checkpoint/inputs.ts';
export { causeOf } from './checkpoint/item-changes.ts';
export { itemRunRefusal } from './checkpoint/queue-changes.ts';
export { pausedSinceCounted } from './checkpoint/timeouts.ts';
export { type Definition, toDefinitionRow } from './definitions.ts';
export { buildOf, queuesOf, routeOf } from './delivery/routes.ts';
export { Engine, type Service } from './engine.ts';
export { whyNoBroker, whyUnreachable } from './health.ts';
export { SILENT_MS } from './heartbeat.ts';
export { entriesOf, fromFileRow, readOwners } from './layers/files.ts';
export { LAYERS_LOCK, WorkspaceSnapshot } from './layers/publish.ts';
export { type Log, withoutRepeats } from './log.ts';
export type { AttemptEnded, Committed, Observer } from './observer.ts';
export { itemValue, lastErrorOf } from './pools/item.ts';
export { checkReplayable, type Draft, draftReplay, type Ended, mannerFor } from './replay/draft.ts';
export type { Manner, Order } from './replay/order.ts';
export { neverBegan, type Reading, readEnded, takenOver } from './replay/rejoin.ts';
export { variablesAt } from './replay/restart.ts';
export { addUp, PRUNED_KINDS, previewPrune, prune, scopeOf } from './retention/prune.ts';
export { keepRetention } from './retention/watch.ts';
export { recoverTasks } from './scheduler/reconcile.ts';
export { Scheduler } from './scheduler/scheduler.ts';
export { forgetFormerHolder, takeOver } from './scheduler/take-over.ts';
export { patternOf, reaches, type Scope } from './scope.ts';
export { handSealsOver } from './seals.ts';
export * from './triggers/index.ts';
export { settlesWithin } from './waiting.ts';
export { blameStray } from './worker/strays.ts';
export { SUSPECT_AFTER_CRASHES } from './worker/suspects.ts';
export { Worker } from './worker/worker.ts';
