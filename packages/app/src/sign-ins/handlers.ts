import { listSignIns, recordAudit, removeSignIns } from '@stepwell/store';
import { validate as isUuid } from 'uuid';
import type { Context, Handlers } from '../context.ts';
import { NotFound } from '../errors.ts';
import { mapPage, page } from '../pages.ts';
import { PERSON, personNamed } from './people.ts';

function revoke({ engine, caller }: Context, by: 'id' | 'name', value: string): Promise<number> {
  return engine.db.transaction().execute(async (db) => {
    const ended = await removeSignIns(db, by, value);
    for (const { id, name } of ended)
      await recordAudit(db, { actor: caller.name, action: 'revoke sign-in', subject: name, details: { id } });
    return ended.length;
  });
}

export const SIGN_INS = {
  async 'signIns.list'({ cursor, limit }, { engine }) {
    const rows = page(await listSignIns(engine.db, limit + 1, cursor), limit, ({ id }) => id);
    return mapPage(rows, ({ id, name, groups, created_at, expires_at }) => ({
      id,
      name,
      groups,
      createdAt: created_at.toISOString(),
      expiresAt: expires_at.toISOString(),
    }));
  },

  async 'signIns.revoke'({ id }, context) {
    const revoked = isUuid(id) ? await revoke(context, 'id', id) : 0;
    if (revoked === 0) throw new NotFound(`There is no sign-in "${id}".`);
    return { revoked };
  },

  async 'signIns.revokePerson'({ person }, context) {
    const name = personNamed(person.startsWith(PERSON) ? person.slice(PERSON.length) : person);
    const revoked = await revoke(context, 'name', name);
    if (revoked === 0) throw new NotFound(`${name} is not signed in.`);
    return { revoked };
  },
} satisfies Handlers;
