import type { Handlers } from '../context.ts';

export const SIGN_INS = {} satisfies Handlers;
