import type { Settings } from '@stepwell/workspace';
import { hasDatabase, visit } from '../connection/visit.ts';
import { UsageError } from '../errors.ts';
import { EXIT } from '../exit.ts';
import { headedTable } from '../output/table.ts';
import { print, say } from '../output/terminal.ts';
import { localTime } from '../output/words.ts';

export async function listSignIns(settings: Settings): Promise<number> {
  const rows: string[][] = [];
  if (hasDatabase(settings)) {
    await visit(settings, async ({ client }) => {
      for await (const { id, name, createdAt, expiresAt, groups } of client.list('signIns.list', {}))
        rows.push([id, name, localTime(createdAt), localTime(expiresAt), groups.join(', ')]);
    });
  }
  if (rows.length === 0) say('Nobody is signed in.');
  await print(headedTable(['Id', 'Who', 'Since', 'Until', 'Groups'], rows));
  return EXIT.completed;
}

export async function revokeSignIns(settings: Settings, id?: string, person?: string): Promise<number> {
  if ((id === undefined) === (person === undefined)) throw new UsageError("Give either a sign-in's id or --person.");
  const { revoked } = await visit(settings, ({ client }) =>
    person === undefined
      ? client.call('signIns.revoke', { id: id as string })
      : client.call('signIns.revokePerson', { person }),
  );
  say(revoked === 1 ? 'One sign-in is revoked.' : `${revoked} sign-ins are revoked.`);
  return EXIT.completed;
}
