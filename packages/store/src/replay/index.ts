export * from './families.ts';
export * from './journal.ts';
export * from './kept-variables.ts';
export * from './parked.ts';
export * from './pauses.ts';
