// Sends this process a real SIGKILL at the point DIE_AT of the checkpoint that holds the result DIE_ON.
import { subscribe } from 'node:diagnostics_channel';

subscribe('stepwell.checkpoint', ({ point, inputs }) => {
  const isDue = inputs.some(({ report }) => report?.value?.get?.('body') === process.env.DIE_ON);
  if (point === process.env.DIE_AT && isDue) process.kill(process.pid, 'SIGKILL');
});
