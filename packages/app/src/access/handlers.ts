import { TOKEN_NAME } from '@stepwell/actions';
import { patternOf } from '@stepwell/engine';
import { GLOB, InputError, readGlob } from '@stepwell/language';
import { Refusal } from '@stepwell/machine';
import { parseExact } from '@stepwell/sdk/json';
import * as store from '@stepwell/store';
import type { Handlers } from '../context.ts';
import { badRequest, NotFound } from '../errors.ts';
import { onePage, page } from '../pages.ts';
import { durationWithUnit, readMoment, readSpan } from '../runs/span.ts';
import { hashToken, hasRole, newToken } from './callers.ts';
import { scopeFor } from './scope.ts';

/** Decisions of the service's own token, and of webhooks, are recorded under these. */
const RESERVED = ['admin', 'webhook'];

function readExpiry(expires: string, zone: string | undefined, now: Date): Date {
  const inMs = durationWithUnit(expires);
  const time = inMs === undefined ? readMoment('expires', expires, zone).last : new Date(now.getTime() + inMs);
  if (time <= now) throw badRequest([{ field: 'expires', detail: 'must be in the future' }]);
  return time;
}

const badName = (detail: string): Error => new InputError(detail, [{ field: 'name', detail }]);

const wouldWiden = (name: string, limit: string, field: string): Error =>
  new Refusal(`The token "${name}" ${limit}. Give "${field}" for the one that replaces it too, or revoke it first.`);

export const ACCESS = {
  async 'tokens.me'(_, { caller: { name, role, grants = [{ role }] } }) {
    return { name, role, grants: grants.map(({ role, workflows = null }) => ({ role, workflows })) };
  },

  async 'tokens.list'(_, { engine }) {
    const views = (await store.listTokens(engine.db)).map(({ name, role, workflows, expires_at, created_at }) => ({
      ...{ name, role, workflows },
      ...{ expiresAt: expires_at?.toISOString() ?? null, createdAt: created_at.toISOString() },
    }));
    return onePage(views);
  },

  async 'tokens.create'({ name, role, workflows = null, expires, zone, replace = true }, { engine, asker }) {
    if (!TOKEN_NAME.test(name)) throw badName('a token\'s name is up to 64 letters, digits, "_", ".", "@" and "-"');
    if (RESERVED.includes(name.toLowerCase())) throw badName(`the name "${name}" is Stepwell's own: choose another`);
    const faulty = workflows?.find((glob) => !readGlob(glob));
    if (faulty !== undefined) throw badRequest([{ field: 'workflows', detail: `"${faulty}" is not ${GLOB}` }]);
    const expiry = expires === undefined ? null : readExpiry(expires, zone, await store.readClock(engine.db));
    const [token, details] = [newToken(), { role, workflows, expiresAt: expiry?.toISOString() ?? null }];
    await engine.db.transaction().execute(async (db) => {
      const replaced = await store.saveToken(db, { name, role, hash: hashToken(token), workflows, expires_at: expiry });
      if (replaced && !replace) throw badName(`there is a token "${name}" already: revoke that one first`);
      if (replaced?.workflows && !workflows)
        throw wouldWiden(name, `is limited to ${replaced.workflows.join(', ')}`, 'workflows');
      if (replaced?.expires_at && !expiry) throw wouldWiden(name, 'has an end', 'expires');
      await store.recordAudit(db, { actor: asker.actor, action: 'create token', subject: name, details });
    });
    return { name, ...details, token };
  },

  async 'tokens.revoke'({ name, createdAt }, { engine, asker }) {
    await engine.db.transaction().execute(async (db) => {
      const removed = await store.removeToken(db, name);
      if (!removed) throw new NotFound(`There is no token "${name}".`);
      if (createdAt !== undefined && removed.created_at.getTime() !== Date.parse(createdAt))
        throw new Refusal(`The token "${name}" has been replaced since.`);
      await store.recordAudit(db, { actor: asker.actor, action: 'revoke token', subject: name });
    });
    return { name };
  },

  async 'audit.list'({ since, until, zone, cursor, limit, ...equal }, { engine: { db }, caller, scope }) {
    const reader = hasRole(caller.role, 'admin') && !scopeFor(caller, 'admin') ? undefined : caller.name;
    const span = readSpan({ since, until, zone }, await store.readClock(db));
    const filter = { ...equal, ...span, within: patternOf(scope), reader };
    const rows = await store.listAudit(db, filter, limit + 1, cursor === undefined ? undefined : Number(cursor));
    const views = rows.map((row) => ({
      ...row,
      at: row.at.toISOString(),
      details: parseExact<Record<string, unknown>>(row.details),
    }));
    return page(views, limit, ({ id }) => id);
  },
} satisfies Handlers;
