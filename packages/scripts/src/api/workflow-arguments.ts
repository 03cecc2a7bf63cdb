import { ActionError, permanentError } from '@stepwell/actions';
import { NotFound, tracking } from '@stepwell/app';
import { ValueError } from '@stepwell/expressions';
import { isPrintable } from '@stepwell/language';
import { stringifyExact } from '@stepwell/sdk/json';
import { DatabaseUnavailable, QueueError } from '@stepwell/store';
import { z } from 'zod';
import { type Host, type HostCall, orDigits } from '../host.ts';

const MAX_TAKE = 1000;
const MAX_METADATA_BYTES = 256 * 1024;
const MAX_COUNT = 1_000_000_000;

/** The limits keep every row of an index within what Postgres takes. */
const text = (bytes: number) =>
  orDigits(
    z
      .string()
      .trim()
      .min(1, 'must not be blank')
      .refine(isPrintable, 'must be printable')
      .refine((given) => Buffer.byteLength(given) <= bytes, `must be at most ${bytes} bytes`),
  );

export const name = text(200);
export const key = text(2000);
export const time = z.iso.datetime({ offset: true }).transform((given) => new Date(given));
export const priority = z.int().min(-MAX_COUNT).max(MAX_COUNT);
export const count = z.int().min(0).max(MAX_COUNT);
export const take = (usual: number) =>
  z
    .int()
    .default(usual)
    .transform((given) => Math.max(0, Math.min(given, MAX_TAKE)));
export const metadata = z
  .unknown()
  .refine(
    (given) => Buffer.byteLength(stringifyExact(given) ?? '') <= MAX_METADATA_BYTES,
    `must be at most ${MAX_METADATA_BYTES} bytes as JSON`,
  )
  .optional();

const ALIASES = { itemKey: 'key', itemType: 'type', eventType: 'type', artifactKind: 'kind', artifactRef: 'ref' };

/** A null field counts as left out and an unknown one is passed over, so that a record can be given back as it came. */
export function fields<Shape extends z.ZodRawShape>(shape: Shape, { textIs }: { textIs?: keyof Shape } = {}) {
  return z.preprocess((given = {}) => {
    if (typeof given === 'string' && textIs) return { [textIs]: given };
    if (typeof given !== 'object' || given === null) return given;
    const named = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null));
    for (const [field, alias] of Object.entries(ALIASES)) if (alias in named) named[field] ??= named[alias];
    return named;
  }, z.object(shape));
}

/** The innermost of these on a fault's path gives its kind. */
const KINDS = new Map<PropertyKey, tracking.FaultKind>([
  ['workflowName', 'InvalidWorkflowName'],
  ['runId', 'InvalidRunId'],
  ['itemId', 'InvalidItemId'],
  ['id', 'InvalidItemId'],
  ['itemKey', 'InvalidItemKey'],
  ['event', 'InvalidEvent'],
  ['artifact', 'InvalidArtifact'],
]);

function toFailure(error: unknown): unknown {
  if (error instanceof tracking.TrackingError) return permanentError(error.kind, error.message);
  if (error instanceof NotFound) return permanentError('NotFound', error.message);
  if (error instanceof QueueError || error instanceof ValueError)
    return permanentError('InvalidRequest', error.message);
  return error instanceof DatabaseUnavailable
    ? new ActionError({ code: 'Unavailable', message: error.message })
    : error;
}

/** Like `hostCall`, but the code of an error is one of the ledger's kinds. */
export function ledgerCall<Shape extends z.ZodRawShape>(
  shape: Shape,
  run: (args: z.output<z.ZodObject<Shape>>, host: Host) => Promise<unknown>,
): HostCall {
  const schema = z.object(shape);
  return {
    isAsync: false,
    async run(args, host) {
      const named = Object.keys(shape).map((parameter, at) => [parameter, args[at] ?? undefined]);
      const { data, error } = schema.safeParse(Object.fromEntries(named));
      if (!error) return run(data, host).catch((cause) => Promise.reject(toFailure(cause)));
      const { path, message } = error.issues[0] as z.core.$ZodIssue;
      const kind = path.flatMap((step) => KINDS.get(step) ?? []).at(-1) ?? 'InvalidRequest';
      throw permanentError(kind, `"${path.join('.')}": ${message}`);
    },
  };
}
