import { ROLES } from '@stepwell/contract/vocabulary';
import {
  bigint,
  defaulted,
  integer,
  json,
  nullable,
  oneOf,
  type Row,
  text,
  textArray,
  timestamp,
  uuid,
} from './columns.ts';

const TOKEN = {
  name: text,
  hash: text,
  role: oneOf(ROLES),
  /** Globs of the only workflows that it reaches. */
  workflows: nullable(textArray),
  expires_at: nullable(timestamp),
  created_at: defaulted(timestamp),
};
export type TokenRow = Row<typeof TOKEN>;

const AUDIT = {
  id: defaulted(bigint),
  at: defaulted(timestamp),
  actor: text,
  action: text,
  workflow: nullable(text),
  /** The id or the name of what was acted on. */
  subject: text,
  details: defaulted(json),
};
export type AuditRow = Row<typeof AUDIT>;

const PROCESS = {
  id: uuid,
  role: oneOf(['worker', 'scheduler']),
  host: text,
  pid: integer,
  queues: textArray,
  /** The files of code that a worker cannot load. */
  faults: nullable(json),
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
  /** Only those that were limited to some workflows. */
  revoked_tokens: { hash: text },
  audit: AUDIT,
  /** What each request with an idempotency key has done, where nothing else records that. */
  receipts: { id: text, at: defaulted(timestamp), answer: nullable(json) },
  processes: PROCESS,
};
