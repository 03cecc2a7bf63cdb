import pg from 'pg';
import { StoreError } from '../connection/errors.ts';

/** The driver checks the certificate and its name under each of these modes, and warns that this will change. */
const CHECKED_MODE = /([?&]sslmode=)(?:prefer|require|verify-ca)(?=&|$)/;

/** The URL as the driver is to get it, and the server's name for messages, without the password. */
export function readAddress(url: string): { connectionString: string; where: string } {
  if (!/^postgres(ql)?:\/\//.test(url)) throw new StoreError('The database URL must start with postgres://.');
  const connectionString = /[?&]uselibpqcompat=true/.test(url) ? url : url.replace(CHECKED_MODE, '$1verify-full');
  try {
    const { host, port } = new pg.Client({ connectionString });
    return { connectionString, where: `${host}:${port}` };
  } catch (error) {
    // The driver's error is not kept as the cause, because it may quote the URL with its password.
    const { path, code } = error as NodeJS.ErrnoException;
    throw new StoreError(
      path === undefined
        ? 'The database URL is not valid; a password with special characters must be percent-encoded.'
        : `The file ${path}, which the database URL names, cannot be read (${code}).`,
    );
  }
}
