// The settings under `signIn`.
import { DEFAULT_LIMITS } from '@stepwell/expressions';
import { Diagnostics, Fields, formatDiagnostics, GLOB, type Node, readGlob, readYaml } from '@stepwell/language';
import { SETTINGS_FILE, WorkspaceError } from './files.ts';
import { GRANT_KEYS, SIGN_IN_KEYS } from './setting-keys.ts';
import { type Kind, text } from './setting-kinds.ts';

const SECRET = 'STEPWELL_SIGN_IN_CLIENT_SECRET';
const GROUPS = 'STEPWELL_SIGN_IN_GROUPS';
const HINTS = new Map([['clientSecret', `it belongs in no file: set ${SECRET}`]]);
const [ROLE] = GRANT_KEYS.keys.role;

interface Grant {
  readonly role: NonNullable<ReturnType<typeof ROLE.read>>;
  readonly workflows?: readonly string[];
}

/** An OpenID Connect provider, and what its groups may do. */
interface Company {
  readonly issuer: string;
  readonly clientId: string;
  /** Absent for a public client, and in processes that serve no console. */
  readonly clientSecret?: string;
  readonly scopes?: readonly string[];
  readonly nameClaim: string;
  readonly groupsClaim: string;
  readonly groups: ReadonlyMap<string, readonly Grant[]>;
}

export interface SignInSettings {
  readonly lifetimeMs: number;
  readonly company?: Company;
}

const listed = (node: Node): readonly Node[] => (node.kind === 'list' ? node.items : [node]);

function readWorkflows(fields: Fields): string[] | undefined {
  const given = fields.node('workflows');
  if (!given) return undefined;
  const globs = listed(given).map((node) => fields.textIn('workflows', node));
  if (globs.length === 0 || !globs.every(readGlob))
    fields.errorAtValue('workflows', `"workflows" must list one glob or more, each ${GLOB}`);
  return globs;
}

function readGrant(groups: Fields, group: string, node: Node): Grant[] {
  if (node === groups.node(group) && node.kind === 'scalar') {
    const role = ROLE.read(groups, group);
    return role ? [{ role }] : [];
  }
  const fields = new Fields(groups.diagnostics, node, `the group "${group}"`).only(GRANT_KEYS);
  const role = ROLE.read(fields, 'role');
  const workflows = readWorkflows(fields);
  return role ? [{ role, workflows }] : [];
}

function readGroups(groups: Fields | undefined): Company['groups'] {
  if (!groups) return new Map();
  const grantsOf = (group: string, node: Node): Grant[] => listed(node).flatMap((one) => readGrant(groups, group, one));
  return new Map([...groups.entries].map(([group, { node }]) => [group, grantsOf(group, node)]));
}

function parseGroups(written: string): Company['groups'] {
  const diagnostics = new Diagnostics(written);
  const tree = readYaml(diagnostics, DEFAULT_LIMITS);
  const groups = readGroups(tree && new Fields(diagnostics, tree, 'the groups'));
  if (diagnostics.hasErrors) throw new WorkspaceError(formatDiagnostics(GROUPS, written, diagnostics.list()));
  return groups;
}

/** `read` gives one setting of this section, from the environment or the file. */
export function readSignIn(
  fields: Fields | undefined,
  env: NodeJS.ProcessEnv,
  read: <T>(key: string, kind: Kind<T>) => T | undefined,
): SignInSettings {
  fields?.only(SIGN_IN_KEYS, HINTS);
  const { keys } = SIGN_IN_KEYS;
  const lifetimeMs = read('lifetime', keys.lifetime[0]) ?? 12 * 3_600_000;
  const [issuer, clientId] = [read('issuer', keys.issuer[0]), read('clientId', text)];
  const groups = env[GROUPS]?.trim() ? parseGroups(env[GROUPS]) : readGroups(fields?.map('groups'));
  const rest = {
    clientSecret: env[SECRET]?.trim() || undefined,
    scopes: read('scopes', keys.scopes[0]),
    nameClaim: read('nameClaim', text) ?? 'email',
    groupsClaim: read('groupsClaim', text) ?? 'groups',
  };
  // The file's own faults are reported with their lines.
  if (fields?.diagnostics.hasErrors || !(issuer || clientId || groups.size > 0 || rest.clientSecret))
    return { lifetimeMs };
  if (issuer && clientId && groups.size > 0) return { lifetimeMs, company: { issuer, clientId, groups, ...rest } };
  const [key, variable] = !issuer ? ['issuer', 'ISSUER'] : !clientId ? ['clientId', 'CLIENT_ID'] : ['groups', 'GROUPS'];
  throw new WorkspaceError(
    `The company sign-in also needs "${key}": set it under "signIn" in ${SETTINGS_FILE}, or set STEPWELL_SIGN_IN_${variable}.`,
  );
}
