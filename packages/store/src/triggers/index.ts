export * from './events.ts';
export * from './gatherings.ts';
export * from './held-events.ts';
export * from './run-lines.ts';
export * from './triggers.ts';
