export { stepsByPath } from './context.ts';
export { computeDeferred } from './deferred.ts';
export { describeFailure, type Failure, failureAt, failureToValue, type StepFailure } from './failure.ts';
export { locksAround } from './gates.ts';
export { type Progress, progressOf } from './progress.ts';
export type {
  Command,
  Ending,
  Event,
  ItemChange,
  Outcome,
  Place,
  Replay,
  TaskId,
  Transition,
  World,
} from './protocol.ts';
export { findStep, Refusal } from './replay/checks.ts';
export { isRetryableStatus } from './retry.ts';
export { State } from './state/state.ts';
export { transition } from './transition.ts';
