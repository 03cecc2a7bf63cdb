import type { Group } from '../operation.ts';

export const SIGN_INS = {} satisfies Group;
