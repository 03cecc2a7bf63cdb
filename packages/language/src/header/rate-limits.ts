import { BUCKET, COOLDOWN, RATE_LIMIT } from '../keys/header.ts';
import type { Program } from '../program.ts';
import { Fields } from '../source/fields.ts';

type RateLimits = Pick<Program, 'cooldown' | 'bucket'>;

/** Reads `limits`: at most one cooldown and one bucket. */
export function readRateLimits(root: Fields): RateLimits {
  let limits: RateLimits = {};
  for (const node of root.list('limits') ?? []) {
    const fields = new Fields(root.diagnostics, node, 'a limit').require('type');
    const type = RATE_LIMIT.read(fields, 'type');
    if (!type) continue;
    if (type in limits) root.diagnostics.error(node.offset, `a workflow has at most one ${type}`);
    limits = { ...limits, [type]: type === 'cooldown' ? readCooldown(fields) : readBucket(fields) };
  }
  return limits;
}

function readCooldown(fields: Fields): RateLimits['cooldown'] {
  fields.only(COOLDOWN);
  return { afterMs: fields.durationMs('after') ?? 0, on: RATE_LIMIT.read(fields, 'on') ?? 'success' };
}

function readBucket(fields: Fields): RateLimits['bucket'] {
  fields.only(BUCKET);
  const tokenMs = fields.intervalMs('refill');
  return { capacity: RATE_LIMIT.read(fields, 'capacity') ?? 1, tokenMs: tokenMs ?? 1 };
}
