import { setTimeout as sleep } from 'node:timers/promises';
import { LONGEST_TIMER_MS } from '@stepwell/actions';
import { stringifyExact } from '@stepwell/sdk/json';
import { z } from 'zod';
import { type HostCalls, hostCall } from '../host.ts';

const DEFAULT_WAIT_MS = 1000;

export const BASIC_CALLS: HostCalls = {
  log: hostCall({ value: z.unknown() }, ({ value }, { context }) =>
    context.log(typeof value === 'string' ? value : stringifyExact(value ?? null, undefined, 2)),
  ),
  wait: hostCall(
    { ms: z.number().max(LONGEST_TIMER_MS).default(0) },
    ({ ms }, { context: { signal } }) => sleep(ms > 0 ? ms : DEFAULT_WAIT_MS, true, { signal }),
    { isAsync: true },
  ),
};
