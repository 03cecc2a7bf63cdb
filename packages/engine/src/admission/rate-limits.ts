import { formatDuration, type Program } from '@stepwell/language';
import type { Failure } from '@stepwell/machine';
import {
  type Db,
  findPauseOfRun,
  findRunSummary,
  lockRateLimits,
  type RateLimitState,
  readRateLimits,
  saveRateLimits,
} from '@stepwell/store';
import { type PreparedRun, type RunRequest, reject } from './new-run.ts';

/** Which runs this process executes. An embedded database has no other process. */
export interface Executor {
  readonly database: { readonly isEmbedded: boolean };
  readonly family: string | undefined;
  /** Of its worker and its scheduler, if it has any. */
  readonly heartbeats: ReadonlySet<{ readonly id: string }>;
}

interface Wait {
  readonly limit: 'cooldown' | 'bucket';
  readonly ms: number;
  readonly reason: string;
}

/** Lets the run through its workflow's cooldown and bucket, or rejects it. The run must be written in this transaction. */
export async function applyRateLimits(
  db: Db,
  executor: Executor,
  { program, force }: RunRequest,
  prepared: PreparedRun,
  now: Date,
): Promise<PreparedRun> {
  if (force !== undefined) {
    const message = `${program.name} has "force_allowed: false", so it cannot be forced`;
    return program.isForceAllowed ? prepared : reject(program, prepared, { code: 'force_not_allowed', message }, now);
  }
  if (!program.cooldown && !program.bucket) return prepared;

  const state = await lockRateLimits(db, program.name);
  const tokens = countTokens(program, state);
  const last = (await wasKilled(db, executor, state)) ? undefined : state.last;
  const longest = longestWait(program, { ...state, last });
  if (longest) {
    const pause =
      longest.limit === 'cooldown' && !last?.finished_at && (await findPauseOfRun(db, state.last_run as string));
    const reason = pause ? `${longest.reason}, and that run waits until ${pause.workflow} is unpaused` : longest.reason;
    return reject(program, prepared, toRefusal({ ...longest, reason }, state.now), now);
  }

  const left = tokens === null ? null : tokens - 1;
  await saveRateLimits(db, { workflow: program.name, last_run: prepared.run.key, tokens: left, counted_at: state.now });
  return { ...prepared, isLimited: true };
}

/** Whether the last run is running only in name, because its command was killed. Such a run starts no cooldown. */
async function wasKilled(
  db: Db,
  { database, family, heartbeats }: Executor,
  { last }: RateLimitState,
): Promise<boolean> {
  if (!database.isEmbedded || last?.status !== 'running') return false;
  return family === undefined ? heartbeats.size === 0 : (await findRunSummary(db, last.id))?.root !== family;
}

/** The whole tokens in the bucket, and why a run that started now would be rejected. */
export async function inspectRateLimits(
  db: Db,
  program: Program,
): Promise<{ tokens: number | null; refusal: string | null }> {
  const state = await readRateLimits(db, program.name);
  if (!state) return { tokens: program.bucket?.capacity ?? null, refusal: null };
  const [tokens, longest] = [countTokens(program, state), longestWait(program, state)];
  return { tokens: tokens && Math.floor(tokens), refusal: longest ? toRefusal(longest, state.now).message : null };
}

function longestWait(program: Program, state: RateLimitState): Wait | undefined {
  return [cooldownWait(program, state), bucketWait(program, countTokens(program, state))]
    .filter((wait) => wait !== undefined)
    .sort((a, b) => b.ms - a.ms)[0];
}

/** A run that is still going counts as ending now, or a burst of triggers would all get in before the first had ended. */
function cooldownWait({ cooldown }: Program, { last, now }: RateLimitState): Wait | undefined {
  if (!cooldown || !last) return undefined;
  const after = `its cooldown of ${formatDuration(cooldown.afterMs)}`;
  if (!last.finished_at)
    return { limit: 'cooldown', ms: cooldown.afterMs, reason: `${after} starts when run ${last.id} has ended` };
  const ms = last.finished_at.getTime() + cooldown.afterMs - now.getTime();
  const applies = ms > 0 && (cooldown.on === 'any' || last.status === 'completed');
  return applies ? { limit: 'cooldown', ms, reason: `${after} since run ${last.id} is not over` } : undefined;
}

/** A bucket starts full and refills continuously. */
function countTokens({ bucket }: Program, { tokens, counted_at, now }: RateLimitState): number | null {
  if (!bucket) return null;
  if (tokens === null || !counted_at) return bucket.capacity;
  return Math.min(bucket.capacity, tokens + Math.max(0, now.getTime() - counted_at.getTime()) / bucket.tokenMs);
}

function bucketWait({ bucket }: Program, tokens: number | null): Wait | undefined {
  if (!bucket || tokens === null || tokens >= 1) return undefined;
  return { limit: 'bucket', ms: (1 - tokens) * bucket.tokenMs, reason: `its bucket of ${bucket.capacity} is empty` };
}

function toRefusal({ limit, ms, reason }: Wait, now: Date): Failure {
  // Rounded up, so that whoever waits as told gets in.
  const retryAfterSeconds = Math.ceil(ms / 1000);
  const retryAt = new Date(now.getTime() + retryAfterSeconds * 1000).toISOString();
  return {
    code: 'rate_limited',
    message: `${reason}; try again in ${formatDuration(retryAfterSeconds * 1000)}, at ${retryAt}`,
    retryAfterMs: ms,
    detailsJson: JSON.stringify({ limit, retryAfterSeconds, retryAt }),
  };
}
