// Makes the command take its pipes for a terminal.
import tty from 'node:tty';

const { hasColors, getColorDepth } = tty.WriteStream.prototype;
for (const stream of [process.stdout, process.stderr]) Object.assign(stream, { isTTY: true, hasColors, getColorDepth });
