import fs from 'node:fs';
import path from 'node:path';

/** An older lock has been left by a git that died, or by an open editor for a commit's message. */
const LOCK_MS = 60_000;

/** Whether git is writing the files of the checkout that holds this folder. It can pause between two of them for seconds. */
export function isCheckingOut(folder: string): boolean {
  const git = path.join(folder, '.git');
  const stats = fs.statSync(git, { throwIfNoEntry: false });
  if (!stats) return path.dirname(folder) !== folder && isCheckingOut(path.dirname(folder));
  // In a worktree or a submodule, this is a file that names the folder.
  const own = stats.isFile() ? path.resolve(folder, fs.readFileSync(git, 'utf8').replace('gitdir:', '').trim()) : git;
  const lock = fs.statSync(path.join(own, 'index.lock'), { throwIfNoEntry: false });
  return lock !== undefined && Date.now() - lock.mtimeMs < LOCK_MS;
}
