import { pathOf } from '../api.ts';

export const toItems = (run: string, filter: object = {}): string =>
  pathOf(['ledger'], { tab: 'workflows', run, ...filter });
