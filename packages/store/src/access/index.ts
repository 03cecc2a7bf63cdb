export * from './audit.ts';
export * from './receipts.ts';
export * from './sign-ins.ts';
export * from './tokens.ts';
