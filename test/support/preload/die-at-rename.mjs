// Sends this process a real SIGKILL just before a new database gets its name.
import fs from 'node:fs';

const rename = fs.renameSync;
fs.renameSync = (from, to) => (to.endsWith('/postgres') ? process.kill(process.pid, 'SIGKILL') : rename(from, to));
