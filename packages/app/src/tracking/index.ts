export { type FaultKind, TrackingError } from './basics.ts';
export { enqueueTracked } from './enqueue.ts';
export { appendEvent, attachArtifact, claimNext, moveItem, setState, upsertItem } from './items.ts';
export * as moves from './moves.ts';
export { getItem } from './reading.ts';
export { endRun, startRun } from './runs.ts';
export * from './views.ts';
