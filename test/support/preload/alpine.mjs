// Makes this system look like Alpine to libraries that choose their native code by that.
import fs from 'node:fs';

const exists = fs.existsSync;
fs.existsSync = (file) => file === '/etc/alpine-release' || exists(file);
