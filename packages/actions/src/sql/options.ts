/** Words are split at spaces, and a backslash keeps the next character, as Postgres reads them. */
const OPTION = /(?:-c\s*|--)([\w.-]+)=((?:\\.|[^\s\\])*)|(?:-c\s+)?(?:\\.|\S)+/gs;
/** The settings that have no effect once a session has begun, and the name by which a gateway picks a server. */
const AT_SIGN_IN =
  /^(log_(dis)?connections|post_auth_delay|ignore_system_indexes|jit_\w+_support|\w+_preload_libraries|cluster)$/i;

export type Setting = readonly [name: string, value: string];

/** PgBouncer refuses `options` at sign-in, so each step makes those settings that can wait. The rest stay as written. */
export function readOptions(written: string): { settings: Setting[]; atSignIn: string } {
  const settings: Setting[] = [];
  const rest: string[] = [];
  for (const [whole, writtenName, value = ''] of written.matchAll(OPTION)) {
    const name = writtenName?.replaceAll('-', '_');
    if (name && !AT_SIGN_IN.test(name)) settings.push([name, value.replace(/\\(.)/gs, '$1')]);
    else rest.push(whole);
  }
  return { settings, atSignIn: rest.join(' ') };
}
