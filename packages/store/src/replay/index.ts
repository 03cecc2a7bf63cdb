export * from './families.ts';
export * from './journal.ts';
export * from './parked.ts';
export * from './pauses.ts';
