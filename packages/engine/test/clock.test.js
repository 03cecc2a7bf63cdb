import { afterEach, expect, test, vi } from 'vitest';
import { DatabaseClock } from '../src/clock.ts';

afterEach(() => vi.restoreAllMocks());

test("follows Postgres's clock by its best reading, and through a step either way", () => {
  const own = vi.spyOn(performance, 'now');
  const clock = new DatabaseClock();
  const read = (askedAt, reading, answeredAt) => {
    own.mockReturnValue(answeredAt);
    clock.note(new Date(reading), askedAt);
    return clock.now().getTime() - answeredAt;
  };
  expect(clock.hasReading).toBe(false);
  // Postgres is 5,000 ahead. A slow answer makes it seem less, but only until a quick one comes.
  expect([read(0, 5010, 400), read(500, 5501, 502), read(600, 5601, 900)]).toEqual([4610, 4999, 4999]);
  expect([read(1000, 91_001, 1002), read(2000, 3001, 2002)]).toEqual([89_999, 1002]);
  expect(clock.hasReading).toBe(true);
});
