import { TOKEN_NAME } from '@stepwell/actions';
import { InputError } from '@stepwell/language';
import { listTokens, removeToken, saveToken } from '@stepwell/store';
import type { Handlers } from '../context.ts';
import { NotFound } from '../errors.ts';
import { onePage } from '../pages.ts';
import { hashToken, newToken } from './callers.ts';

/** Decisions of the service's own token, and of webhooks, are recorded under these. */
const RESERVED = ['admin', 'webhook'];

export const ACCESS = {
  'tokens.me': async (_, { caller: { name, role } }) => ({ name, role }),

  async 'tokens.list'(_, { engine }) {
    const rows = await listTokens(engine.db);
    return onePage(rows.map(({ name, role, created_at }) => ({ name, role, createdAt: created_at.toISOString() })));
  },

  async 'tokens.create'({ name, role }, { engine }) {
    if (!TOKEN_NAME.test(name))
      throw new InputError('a token\'s name is up to 64 letters, digits, "_", ".", "@" and "-"');
    if (RESERVED.includes(name.toLowerCase()))
      throw new InputError(`the name "${name}" is Stepwell's own: choose another`);
    const token = newToken();
    await saveToken(engine.db, { name, role, hash: hashToken(token), workflows: null, expires_at: null });
    return { name, role, token };
  },

  async 'tokens.revoke'({ name }, { engine }) {
    if (!(await removeToken(engine.db, name))) throw new NotFound(`There is no token "${name}".`);
    return { name };
  },
} satisfies Handlers;
