import { uuid } from './columns.ts';

export const SHAPING_TABLES = { gatherings: { id: uuid }, gathered_events: { gathering: uuid } };
