import { turnAbout, undisturbed } from './figures.js';

/** Starts a contender, warms it with `warm`, and gives what `work` then measures. */
export const warmed = (servers, start, warm, work) => async () => {
  const contender = await start(servers);
  try {
    await warm(contender);
    return await undisturbed(() => work(contender));
  } finally {
    await contender.close();
  }
};

/** Samples of each contender, under its name. */
export const compare = (servers, contenders, warm, work) =>
  turnAbout(
    Object.fromEntries(Object.entries(contenders).map(([name, start]) => [name, warmed(servers, start, warm, work)])),
  );
