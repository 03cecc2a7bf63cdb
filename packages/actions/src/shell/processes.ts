import fs from 'node:fs';

/** Says whether the group still has a process. */
export function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-group, signal);
  } catch {
    return false;
  }
}

/** A step's own group, and on Linux those that its commands started in its session, as `timeout` does. */
export function groupsOfSession(session: number): number[] {
  const groups = new Set([session]);
  for (const pid of process.platform === 'linux' ? fs.readdirSync('/proc') : []) {
    try {
      const stat = /^\d/.test(pid) ? fs.readFileSync(`/proc/${pid}/stat`, 'latin1') : '';
      const [, , group, own] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
      if (Number(own) === session) groups.add(Number(group));
    } catch {
      // It has ended meanwhile.
    }
  }
  return [...groups];
}
