import type { Value } from '@stepwell/expressions';
import type { Parameter } from '@stepwell/language';
import { z } from 'zod';
import { type Action, atLoad, builtIn } from '../action.ts';
import type { HttpOptions } from '../http/actions.ts';
import { means, readWith } from '../schemas.ts';
import type { SqlClient } from './client.ts';
import { readServer, SERVER_URL } from './server.ts';

const STORED_PASSWORD = `holds a password, which is stored with the run: list the URL under "secrets", and write \${secrets.NAME}`;

const SHAPE = {
  url: means('Keep it in a secret', readWith(z.string(), readServer).describe(SERVER_URL)),
  sql: means(
    'It cannot hold an expression',
    z
      .string()
      .regex(/^[^\0]+$/)
      .describe('one SQL statement'),
  ),
  params: means(
    'The values for `$1`, `$2` and so on',
    z.array(z.custom<Value>()).default([]).describe('a list, whose first value is $1'),
  ),
  as: means(
    "What the result's `rows` is. Default: `list`",
    z.enum(['list', 'rows']).default('list').describe('list or rows'),
  ),
};

const AT_LOAD: Readonly<Record<string, Partial<Parameter>>> = {
  url: { warn: (url) => (readServer(String(url))?.password ? STORED_PASSWORD : undefined) },
  sql: { constantHint: 'write $1, $2 and so on in the statement, and list their values in "params"' },
};

/** The driver is loaded on first use: validating a file needs only the schemas. */
export function sqlQuery({ allowLinkLocal }: HttpOptions): Action {
  let client: Promise<SqlClient> | undefined;
  const action = builtIn('Runs a statement on your own Postgres', SHAPE, async ({ url, ...statement }, context) => {
    if (url.password && context.secrets.masker.text(url.written).includes(url.writtenPassword))
      context.log(`"url" ${STORED_PASSWORD}`, 'warn');
    client ??= import('./client.ts').then(({ SqlClient }) => new SqlClient(allowLinkLocal ? () => false : undefined));
    return { kind: 'result', value: await (await client).query(url, statement, context) };
  });
  return atLoad(action, AT_LOAD);
}
