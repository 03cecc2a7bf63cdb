/** The user asked for something that cannot be done. The message is printed as it stands. */
export class UsageError extends Error {
  override readonly name: string = 'UsageError';
}

/** What was asked for does not exist, and there is no database to say so. */
export class Absent extends UsageError {
  override readonly name = 'NotFound';
}

export function unknownRun(id: string): never {
  throw new Absent(`There is no run "${id}".`);
}

/** Gives an error its own line of the form `What for: stepwell …`. Without a command, it keeps the usual one. */
export function withNext<Fault>(error: Fault, purpose: string, command: string | undefined): Fault {
  return command === undefined ? error : Object.assign(error as Fault & object, { next: `${purpose}: ${command}` });
}

export type ErrorKind = 'usage' | 'absent' | 'refused' | 'unreachable' | 'bug';

/** By name, so that telling them apart loads no code, and works on an error that has crossed a socket. */
const KINDS: Readonly<Record<string, ErrorKind>> = {
  UsageError: 'usage',
  InputError: 'usage',
  WorkspaceError: 'usage',
  TransferError: 'usage',
  NotFound: 'absent',
  StoreError: 'unreachable',
};

export function kindOf(error: unknown): ErrorKind {
  const { name, code, status = 0, syscall, path } = error as NodeJS.ErrnoException & { status?: number };
  if (name !== 'StepwellError') return KINDS[name] ?? (syscall && path ? 'usage' : 'bug');
  if (status === 404) return 'absent';
  if (status === 409 || code === 'not_an_approver') return 'refused';
  return status >= 400 && status < 500 ? 'usage' : 'unreachable';
}

export function isUsersMistake(error: unknown): boolean {
  return ['usage', 'absent', 'refused'].includes(kindOf(error));
}
