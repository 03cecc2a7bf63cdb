import { ROLES } from '@stepwell/contract';
import type { Settings } from '@stepwell/workspace';
import { hasDatabase, visit } from '../connection/visit.ts';
import { EXIT } from '../exit.ts';
import { readChoice } from '../options.ts';
import { headedTable } from '../output/table.ts';
import { print, say } from '../output/terminal.ts';
import { localTime } from '../output/words.ts';

export async function createToken(settings: Settings, name: string, options: { role?: string }): Promise<number> {
  const role = readChoice('--role', options.role, ROLES) ?? 'read';
  const { token } = await visit(settings, ({ client }) => client.call('tokens.create', { name, role }));
  await print(`${token}\n`);
  say(`This is the token "${name}", with the role "${role}". It cannot be shown again.`);
  return EXIT.completed;
}

export async function listTokens(settings: Settings): Promise<number> {
  const tokens = hasDatabase(settings)
    ? (await visit(settings, ({ client }) => client.call('tokens.list', {}))).data
    : [];
  if (tokens.length === 0) say('There are no tokens to list.');
  await print(
    headedTable(
      ['Name', 'Role', 'Made'],
      tokens.map(({ name, role, createdAt }) => [name, role, localTime(createdAt)]),
    ),
  );
  return EXIT.completed;
}

export async function revokeToken(settings: Settings, name: string): Promise<number> {
  await visit(settings, ({ client }) => client.call('tokens.revoke', { name }));
  say(`The token "${name}" is revoked.`);
  return EXIT.completed;
}
