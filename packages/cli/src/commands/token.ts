import { ROLES } from '@stepwell/contract';
import type { Settings } from '@stepwell/workspace';
import { hasDatabase, visit } from '../connection/visit.ts';
import { EXIT } from '../exit.ts';
import { readChoice } from '../options.ts';
import { headedTable } from '../output/table.ts';
import { print, say } from '../output/terminal.ts';
import { localTime, localZone } from '../output/words.ts';

interface TokenOptions {
  readonly role?: string;
  readonly workflows?: readonly string[];
  readonly expires?: string;
}

export async function createToken(settings: Settings, name: string, options: TokenOptions): Promise<number> {
  const role = readChoice('--role', options.role, ROLES) ?? 'read';
  const workflows = options.workflows?.flatMap((globs) => globs.split(',').map((glob) => glob.trim()));
  const input = { name, role, workflows, expires: options.expires, zone: localZone() };
  const { token, expiresAt } = await visit(settings, ({ client }) => client.call('tokens.create', input));
  await print(`${token}\n`);
  const limits =
    (workflows ? ` for ${workflows.join(', ')}` : '') + (expiresAt ? `, until ${localTime(expiresAt)}` : '');
  say(`This is the token "${name}", with the role "${role}"${limits}. It cannot be shown again.`);
  return EXIT.completed;
}

export async function listTokens(settings: Settings): Promise<number> {
  const tokens = hasDatabase(settings)
    ? (await visit(settings, ({ client }) => client.call('tokens.list', {}))).data
    : [];
  if (tokens.length === 0) say('There are no tokens to list.');
  await print(
    headedTable(
      ['Name', 'Role', 'Made', 'Workflows', 'Expires'],
      tokens.map(({ name, role, createdAt, workflows, expiresAt }) => [
        name,
        role,
        localTime(createdAt),
        workflows?.join(', ') ?? 'all',
        expiresAt ? localTime(expiresAt) : 'never',
      ]),
    ),
  );
  return EXIT.completed;
}

export async function revokeToken(settings: Settings, name: string): Promise<number> {
  await visit(settings, ({ client }) => client.call('tokens.revoke', { name }));
  say(`The token "${name}" is revoked.`);
  return EXIT.completed;
}
