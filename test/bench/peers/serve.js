/** Lets the benchmark call `work` in this process. What throws ends the process, and with it the benchmark. */
export function serve(work) {
  process.on('message', async ([name, ...args]) => process.send(await work[name](...args)));
  process.on('disconnect', () => process.exit());
  process.send('ready');
}

export const range = (length) => Array.from({ length }, (_, index) => index);
