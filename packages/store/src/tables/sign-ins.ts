import { text } from './columns.ts';

export const SIGN_IN_TABLES = { sign_ins: { hash: text } };
