export type { Action, ActionContext, ActionResult, LogLevel, ProgressStore } from './action.ts';
export { runFolder } from './agent/folder.ts';
export { encodeKref } from './email/kref-token.ts';
export { ActionError, messageOf, permanentError, timedOut } from './errors.ts';
export { createFile, toFile } from './files/files.ts';
export { MemoryStore } from './files/memory.ts';
export { saveWhole } from './files/save.ts';
export { type Bytes, type Content, type FileStore, notStored } from './files/store.ts';
export { channelKey } from './notify/channel-key.ts';
export { isFile, isFolder, isWithin } from './paths.ts';
export { Registry, UnknownAction } from './registry.ts';
export { readRows } from './rows/store.ts';
export { RowWindows } from './rows/windows.ts';
export {
  argumentsFor,
  failureOf,
  keepFailure,
  keepResult,
  secretsRead,
  stepTimedOut,
  toolboxOf,
} from './rules/attempt.ts';
export { startingAttributes, withAttributes } from './rules/attributes.ts';
export { childOutcome, childRefusal } from './rules/children.ts';
export { doChore } from './rules/chores.ts';
export { deadlockFailure, findDeadlock } from './rules/deadlocks.ts';
export { checkEffectResult, checkIfEquals, publishedAs, storedOrDefault, unresolved } from './rules/effects.ts';
export { withSilence } from './rules/silence.ts';
export { checkStart, concurrencyKey, idempotencyKey, runFacts } from './rules/start.ts';
export {
  approvalOutcome,
  checkPayload,
  refuseWait,
  signalOutcome,
  throttlePauseMs,
  waitTimedOut,
} from './rules/waits.ts';
export { faultOfScriptPath, type RunScript } from './script.ts';
export { MASK } from './secrets/masker.ts';
export { Seals, withoutOwnSeals } from './secrets/seals.ts';
export { Secrets, type SecretsOptions } from './secrets/secrets.ts';
export { unseal, withOwnSeals } from './secrets/unseal.ts';
export { SPOOL_BYTES, Spool } from './spool.ts';
export * as standIns from './stand-ins.ts';
export { isStoreName, STORE_NAME } from './store.ts';
export type { TableEffect, TableEffects } from './table-effects.ts';
export { LONGEST_TIMER_MS, unlessAborted, withTimeout } from './timeout.ts';
export { takeTurn } from './turns.ts';
export { TOKEN_NAME } from './waits.ts';
