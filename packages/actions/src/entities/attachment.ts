import { isUtf8 } from 'node:buffer';
import fs from 'node:fs/promises';
import { checkLimit } from '@stepwell/expressions';
import type { ActionContext } from '../action.ts';
import { ActionError } from '../errors.ts';
import { resolvePath } from '../paths.ts';

/** The last of `paths`, each being relative to the one before. Text comes masked; other bytes cannot be. */
export async function readAttachment(
  paths: readonly string[],
  { limits, secrets, signal }: ActionContext,
): Promise<{ file: string; content: string | Buffer }> {
  const file = paths.reduce(resolvePath);
  const refuse = (reason: string): never => {
    throw new ActionError({ code: 'bad_file', message: `${file} cannot be attached: ${reason}` });
  };
  const explain = ({ code, message }: NodeJS.ErrnoException): never =>
    refuse(code === 'ENOENT' ? 'there is no such file' : message);

  const stats = await fs.stat(file).catch(explain);
  if (!stats.isFile()) refuse('it is not a file');
  checkLimit(limits, 'valueBytes', stats.size, file);
  const bytes = await fs.readFile(file, { signal }).catch(explain);
  secrets.results.expectAny();
  if (isUtf8(bytes)) return { file, content: secrets.results.text(bytes.toString()) };
  if (secrets.results.scanner()?.(bytes)) refuse('it holds a secret, and is not text that could be masked');
  return { file, content: bytes };
}
