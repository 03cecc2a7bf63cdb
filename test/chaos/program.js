import fs from 'node:fs';
import path from 'node:path';
import { ROOT } from '../support/site.js';
import { serveSql } from './embedded.js';

/** The line of the checkpoint that lets only a task's current claim report on it. */
const FENCE = 'if (task.claim !== input.claim) return;';
/** A line that runs once the embedded database is open, and one of the settings that it starts with. */
const OPENED = 'const forQueue = session.lease(';
const SETTING = '"wal_sync_method=fsync"';

const read = (file) => fs.readFileSync(file, 'utf8');

function patch(dist, text, replacement) {
  const scripts = fs.readdirSync(dist).filter((name) => name.endsWith('.js'));
  const files = scripts.map((name) => path.join(dist, name)).filter((file) => read(file).includes(text));
  if (files.length !== 1) throw new Error(`Expected ${text} in one file of dist, but it is in ${files.length}.`);
  fs.writeFileSync(
    files[0],
    read(files[0]).replace(text, () => replacement),
  );
}

/**
 * Copies the built program into `folder`, where a new build does not disturb it, and gives the path of its command.
 * With `sqlSocket`, its embedded database answers queries there, and records the times of commits.
 */
export function copyProgram(folder, { withoutFence, sqlSocket }) {
  const dist = path.join(folder, 'dist');
  fs.cpSync(path.join(ROOT, 'dist'), dist, { recursive: true });
  fs.cpSync(path.join(ROOT, 'package.json'), path.join(folder, 'package.json'));
  fs.symlinkSync(path.join(ROOT, 'node_modules'), path.join(folder, 'node_modules'));
  if (withoutFence) patch(dist, FENCE, '');
  if (sqlSocket) {
    const [module, socket] = [new URL('embedded.js', import.meta.url), sqlSocket].map((one) => JSON.stringify(one));
    const serve = `await (await import(${module})).${serveSql.name}(session.lease({ isSynchronous: true }), ${socket});`;
    patch(dist, OPENED, `${serve} ${OPENED}`);
    patch(dist, SETTING, `${SETTING}, "-c", "track_commit_timestamp=on"`);
  }
  return path.join(dist, 'stepwell.js');
}
