export * from './audit.ts';
export * from './sign-ins.ts';
export * from './tokens.ts';
