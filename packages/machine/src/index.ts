export { computeDeferred } from './deferred.ts';
export { errorJson } from './error-json.ts';
export {
  describeFailure,
  type Failure,
  REPLAY_REFUSED,
  type StepFailure,
} from './failure.ts';
export { locksAround } from './gates.ts';
export { Journal } from './journal/journal.ts';
export type { Facts, Note, NoteOf, PastItem } from './journal/records.ts';
export { duplicateKey, toKey } from './keys.ts';
export { isBeforeStart } from './plan/reopen.ts';
export { lineageOfStep, stepsByPath } from './program.ts';
export { progressOf } from './progress.ts';
export type {
  Ask,
  BatchedAttempt,
  Chore,
  Command,
  Doubt,
  Ending,
  Event,
  ItemChange,
  Outcome,
  Place,
  TaskId,
  Transition,
  Unseen,
  World,
} from './protocol.ts';
export { ASKED_ELSEWHERE } from './replay/approvals.ts';
export { findStep, Refusal, Risk } from './replay/checks.ts';
export {
  childAt,
  EVERY_CHILD,
  leavesOf,
  pastChildrenOf,
  rejoinOf,
  unseenOf,
} from './replay/children.ts';
export { cyclesAround } from './replay/cycles.ts';
export { digest, shortDigest } from './replay/digest.ts';
export { forksOf, pathOfMark } from './replay/mark.ts';
export { isInHandler } from './replay/onward.ts';
export { markOfParked } from './replay/parking.ts';
export { type Prepared, prepareReplay, type ReplayRequest } from './replay/prepare.ts';
export { stepsFrom } from './replay/region.ts';
export type { Replay, Restart } from './replay/replay.ts';
export { checkRoom } from './replay/room.ts';
export { mayDraw } from './replay/row-bound.ts';
export { stepsOfPass } from './replay/sealed.ts';
export { isRetryableStatus } from './retry.ts';
export { currentPath, type Mark } from './state/branch.ts';
export { State } from './state/state.ts';
export { callsUnder, timersAround } from './state/timers.ts';
export { readsKey } from './steps/arguments.ts';
export { transition } from './transition.ts';
export { Busy, type OpenCall, type RevisedCall, type Upgraded } from './upgrade/change.ts';
