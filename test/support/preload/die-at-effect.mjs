// Sends this process a real SIGKILL at the point DIE_AT of the first checkpoint that holds a table effect.
import { subscribe } from 'node:diagnostics_channel';

subscribe('stepwell.checkpoint', ({ point, inputs }) => {
  const isDue = inputs.some(({ report }) => report?.kind === 'effect');
  if (point === process.env.DIE_AT && isDue) process.kill(process.pid, 'SIGKILL');
});
