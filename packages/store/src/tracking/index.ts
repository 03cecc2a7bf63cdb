export * from './attention.ts';
export * from './deliveries.ts';
export * from './events.ts';
export * from './items.ts';
export * from './moves.ts';
export * from './runs.ts';
export * from './totals.ts';
