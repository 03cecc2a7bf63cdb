import { ROLES } from '@stepwell/contract/vocabulary';
import { defaulted, integer, nullable, oneOf, type Row, text, textArray, timestamp, uuid } from './columns.ts';

/** Each role may do all that those before it may. */

const TOKEN = { name: text, hash: text, role: oneOf(ROLES), created_at: defaulted(timestamp) };
export type TokenRow = Row<typeof TOKEN>;

const PROCESS = {
  id: uuid,
  role: oneOf(['worker', 'scheduler']),
  host: text,
  pid: integer,
  queues: textArray,
  started_at: defaulted(timestamp),
  heartbeat_at: defaulted(timestamp),
};
export type ProcessRow = Row<typeof PROCESS>;
export type Role = ProcessRow['role'];

export const INSTALLATION_TABLES = {
  installation: { id: uuid },
  migrations: { version: integer, applied_at: defaulted(nullable(timestamp)) },
  seal_key: { key: text },
  tokens: TOKEN,
  processes: PROCESS,
};
