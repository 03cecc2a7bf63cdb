// The audit entries of changes that have none of their own. Each is written once its operation has succeeded.
import type { AuditAction, Name, Parsed } from '@stepwell/contract';
import { type Db, recordAudit } from '@stepwell/store';
import type { Context } from '../context.ts';
import { countOnce } from '../receipts.ts';

type Entry = readonly [action: AuditAction, subject: string, details?: object];

const ofTracked =
  (action: AuditAction) =>
  ({ ids, query, only, reason }: Parsed<'tracking.cancel'>): Entry => [
    action,
    query?.workflow ?? only?.workflow ?? '',
    { items: ids?.length, query, only, reason },
  ];

const ENTRIES: { readonly [N in Name]?: (input: Parsed<N>, context: Context) => Entry | undefined } = {
  'events.post': ({ name }, { reply }) => (reply.status === 201 ? ['event', name] : undefined),
  'queues.pause': ({ queue }) => ['pause queue', queue],
  'queues.resume': ({ queue }) => ['resume queue', queue],
  'queues.pauseAll': () => ['pause queue', '*'],
  'queues.resumeAll': () => ['resume queue', '*'],
  'queues.retry': ({ queue, deadLetterId }) => ['retry dead letters', queue, { deadLetterId }],
  'queues.clear': ({ queue }) => ['clear queue', queue],
  'dashboards.perform': ({ dashboard, action }) => ['perform', dashboard, { action }],
  'tracking.cancelRun': ({ id, reason }) => ['cancel tracked run', id, { reason }],
  'tracking.retry': ofTracked('retry tracked items'),
  'tracking.cancel': ofTracked('cancel tracked items'),
  'tracking.deadLetter': ofTracked('dead-letter tracked items'),
  'folders.switch': ({ name }) => ['switch', name ?? ''],
  'folders.create': ({ name }) => ['create folder', name],
  'data.prune': ({ confirm, workflow = '*', olderThan }) => (confirm ? ['prune', workflow, { olderThan }] : undefined),
  'data.export': ({ file }) => ['export', file],
};

/** A repeat of one of these changes nothing, so it gets no second entry. */
const COUNTED_ONCE: readonly Name[] = [
  ...(['queues.pause', 'queues.resume', 'queues.pauseAll', 'queues.resumeAll', 'queues.retry'] as const),
  ...(['folders.switch', 'folders.create'] as const),
  ...(['dashboards.perform', 'tracking.retry', 'tracking.cancel', 'tracking.deadLetter'] as const),
];

type Handle = (input: object, context: Context) => Promise<unknown>;

export function audited(name: Name, handle: Handle): Handle {
  const describe = ENTRIES[name] as ((input: object, context: Context) => Entry | undefined) | undefined;
  if (!describe) return handle;
  return async (input, context) => {
    const answer = await handle(input, context);
    const [action, subject = '', details] = describe(input, context) ?? [];
    if (!action) return answer;
    const record = (db: Db) => recordAudit(db, { actor: context.asker.actor, action, subject, details });
    await (COUNTED_ONCE.includes(name)
      ? countOnce(context, ['audit', name, input], record)
      : record(context.engine.db));
    return answer;
  };
}
