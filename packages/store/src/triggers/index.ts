export * from './events.ts';
export * from './held-events.ts';
export * from './triggers.ts';
